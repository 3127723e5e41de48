---
DOCUMENTATION:
  name: parse_npu_smi
  author: The npuops.provision contributors
  short_description: Read the table that npu-smi info prints
  description:
    - Finds the columns by their labels, so it reads the layouts of all Ascend chips and driver releases alike.
    - Colours, Windows line ends and log lines around the table are ignored.
    - Fails on error output, naming the cause and the fix, and on a table that is cut short or contradicts itself.
  options:
    _input:
      description: The output of C(npu-smi info). Add its standard error to have a failure explained.
      type: str
      required: true

EXAMPLES: |
  - name: Ask the driver for its chips
    ansible.builtin.command: npu-smi info
    register: smi
    changed_when: false

  - name: Show the chips that are not healthy
    ansible.builtin.debug:
      msg: "{{ (smi.stdout | npuops.provision.parse_npu_smi).chips | rejectattr('health', 'eq', 'OK') }}"

RETURN:
  _value:
    description: The table's content.
    type: dict
    contains:
      smi_version:
        description: The version of npu-smi.
        type: str
      driver_version:
        description: The version of the running driver.
        type: str
      chips:
        description:
          - One entry per chip, with C(npu_id), C(chip_id), C(name), C(health), C(bus_id) and C(memory_total_mb).
          - The memory is the HBM where the chip has any. The last two are null where npu-smi has no value.
        type: list
        elements: dict
      processes:
        description: One entry per process and chip, with C(npu_id), C(chip_id), C(pid) and C(name).
        type: list
        elements: dict
      process_count:
        description: The length of C(processes), or null if this release of npu-smi does not list them.
        type: int
