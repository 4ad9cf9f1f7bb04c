"""The columns of a served answer, with their types."""

OUTPUTS = {
    "decision": "string",
    "reason": "string",
    "score": "double",
    "probability": "double",
    "genuine_threshold": "double",
    "forged_threshold": "double",
    "threshold": "double",
    "model": "string",
    "error": "string",
    "code": "string",
    "box": "box",
    "calibration": "string",
}
