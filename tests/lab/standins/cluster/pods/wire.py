"""The part of the protobuf wire format that the device-plugin API needs: length-delimited fields."""


def _varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _read_varint(data):
    end = next(index for index, byte in enumerate(data) if byte < 0x80) + 1
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(data[:end])), data[end:]


def field(number, value):
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def repeated(message):
    """The values in a message that consists of one repeated field."""
    while message:
        _tag, message = _read_varint(message)
        length, message = _read_varint(message)
        yield message[:length]
        message = message[length:]
