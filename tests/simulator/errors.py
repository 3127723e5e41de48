"""The API server's refusals."""

REASONS = {
    400: "BadRequest",
    403: "Forbidden",
    404: "NotFound",
    405: "MethodNotAllowed",
    409: "Conflict",
    410: "Expired",
    422: "Invalid",
    429: "TooManyRequests",
}


class ApiError(Exception):
    def __init__(self, code, message, **fields):
        super().__init__(message)
        self.code = code
        self.status = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}
        self.status |= {"message": message, "code": code}
        if code in REASONS:
            self.status["reason"] = REASONS[code]
        self.status |= fields


def not_found(plural, name):
    return ApiError(404, f'{plural} "{name}" not found', details={"name": name, "kind": plural})


def conflict(item, cause):
    return ApiError(409, f'Operation cannot be fulfilled on {item["kind"]} "{item["metadata"]["name"]}": {cause}')


def invalid(item, cause):
    return ApiError(422, f'{item["kind"]} "{item["metadata"].get("name", "")}" is invalid: {cause}')
