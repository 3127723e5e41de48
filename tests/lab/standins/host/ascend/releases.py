"""The releases that the lab has."""

FIRMWARE = {"25.5.0": "7.8.0.5.216", "25.3.rc1": "7.8.0.2.212", "25.2.0": "7.7.0.6.236"}
FACTORY_FIRMWARE = "7.1.0.3.220"


def newest_firmware_line(driver):
    """The last firmware line, such as 7.8, that a driver declares itself compatible with."""
    return FIRMWARE.get(driver, max(FIRMWARE.values()))[:3]


def compatible(driver, firmware):
    return firmware[:3] <= newest_firmware_line(driver)
