"""What Axis's numbered errors mean, and what to do about each."""

from thermocount.errors import UserError

UNSIGNED = 2
NOT_INSTALLED = 4
ALREADY_RUNNING = 6
COULD_NOT_START = 8
UNSPECIFIED = 10
TIMED_OUT = 15

_DEVELOPER_MODE = "The camera's developer mode refused the package. Check that mode's settings, or turn it off."

_EXPLANATIONS = {
    1: "The camera finds the package invalid. Build it again, or copy it again if it came from elsewhere.",
    UNSIGNED: "The camera wants a valid signature. Up to AXIS OS 12, add --allow-unsigned; "
    "from 13, give --eap a package that Axis has signed, unchanged.",
    3: "The camera has no room for the package. Remove applications that it does not need.",
    NOT_INSTALLED: "ThermoCount is not installed. Run deploy.",
    5: "The package does not suit the camera's processor or AXIS OS. Leave --eap out, or upgrade AXIS OS.",
    ALREADY_RUNNING: "ThermoCount is already running. Nothing needs doing.",
    7: "ThermoCount is not running. Start it on the camera's Apps page.",
    COULD_NOT_START: "The camera could not start ThermoCount. Its log says why: run logs.",
    9: "Too many applications are running. Stop one on the camera's Apps page.",
    UNSPECIFIED: "The camera gives no reason. Read its system log: run logs --system.",
    12: "Another upload is under way. Try again in a few minutes.",
    13: "The camera does not allow the package's user or group. Use a package from the package command.",
    14: "An application is installed whose name differs only in letter case. Remove it on the Apps page.",
    TIMED_OUT: "The camera timed out, and may yet finish. Run status in a few minutes, then deploy again if needed.",
    27: "The installed ThermoCount has another vendor. Package with the same --vendor and --vendor-id; or export its "
    "settings and remove it on the Apps page, which also deletes its history.",
    29: "The camera finds the package's manifest invalid. Build it again with the package command.",
    **dict.fromkeys(range(51, 55), _DEVELOPER_MODE),
}


class RefusalError(UserError):
    def __init__(self, code: int) -> None:
        explanation = _EXPLANATIONS.get(code, "Axis does not document it. Read the system log: run logs --system.")
        super().__init__(f"Axis error {code}. {explanation}")
        self.code = code
