"""This vendor's tables."""

from functools import partial

from ...core import datafile

table = partial(datafile.load, __file__)
