"""cnmon on a host: the table, and the commands that change a card's mode."""

import argparse
import sys

import cards

MOST_INSTANCES = 3
RULE = "+-------------------------------+----------------------+-----------------------+"


def table(state):
    print(f"{RULE}\n| CNMON v{state['version']:52} Driver v{state['version']:8}|\n{RULE}")
    print("| Card  VF  Name       Firmware |               Bus-Id | Util        Ecc-Error |")
    print("| Fan   Temp      Pwr:Usage/Cap |         Memory-Usage | Mode     Compute-Mode |")
    for index, slot in enumerate(cards.HARDWARE["cards"]):
        print(f"| {index}     /   {cards.BOARD}    v1.1.6 |         {slot['bus_id']} | 0%                  0 |")
        print(f"|  0%   30C        100 W/ 250 W |     0 MiB/ {cards.MEMORY_MB} MiB | FULL          Default |\n{RULE}")
    print("| Processes:\n|  No running processes found")


def switch(card, mode, on):
    if mode == "mim" and cards.HARDWARE["chip"] != "mlu590":
        sys.exit("This card doesn't support MIM")
    if card[mode] == on:
        sys.exit(f"The {mode} mode is already {'on' if on else 'off'}")
    if cards.is_held() or card["instances"]:
        sys.exit("Failed: device is busy")
    if on and (card["mim"] or card["smlu"]):
        sys.exit("A card in another mode doesn't support this one")
    card[mode] = on


def change(state, arguments):
    parser = argparse.ArgumentParser(prog="cnmon")
    parser.add_argument("command", choices=["set", "mim"])
    parser.add_argument("-c", type=int, required=True)
    for flag, choices in (("-S", ["on", "off"]), ("-M", ["on", "off"]), ("-C", None), ("-D", None)):
        parser.add_argument(flag, choices=choices)
    options = parser.parse_args(arguments)
    card = state["cards"][options.c]
    cards.record("cnmon", *arguments)
    if options.command == "set":
        switch(card, "smlu" if options.S else "mim", "on" in (options.S, options.M))
    elif options.D:
        del card["instances"][options.D]
    elif not card["mim"] or options.C not in cards.PROFILES:
        sys.exit("This card doesn't support that profile")
    elif len(card["instances"]) == MOST_INSTANCES:
        sys.exit("Out of resources")
    else:
        card["instances"][str(len(card["instances"]) + 1)] = cards.PROFILES[options.C]
    cards.show(state)


state = cards.load() or sys.exit("Driver is not loaded")
if sys.argv[1:]:
    change(state, sys.argv[1:])
else:
    table(state)
