"""This vendor's tables."""

table = partial(datafile.load, __file__)
