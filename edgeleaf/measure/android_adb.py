"""One Android phone, reached through `adb`."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.errors import EdgeleafError, UsageError

QUICK_SECONDS = 60
SLOW_SECONDS = 600

_EXIT_MARK = "edgeleaf-exit="
_REMEDIES = {
    "unauthorized": "has not authorised this computer. Unlock it and accept 'Allow USB debugging'.",
    "authorizing": "is still authorising this computer. Accept the prompt on its screen and try again.",
    "offline": "is offline. Unplug it, plug it in again, and unlock it.",
    "no permissions": "is closed to this user. Add udev rules for it, and join the plugdev group.",
}


@dataclass(frozen=True)
class Phone:
    adb: str
    serial: str

    def shell(self, *words: str, timeout: float = QUICK_SECONDS) -> str:
        """Run a command on the phone and give its output, or raise with that output."""
        status, output = self.try_shell(*words, timeout=timeout)
        if status:
            raise EdgeleafError(f"`{words[0]}` failed on the phone: {last_lines(output)}")
        return output

    def try_shell(self, *words: str, timeout: float = QUICK_SECONDS) -> tuple[int, str]:
        """The exit status and output of a command. Each word arrives as it is, whatever is in it."""
        # adb hands the phone's shell one unescaped line. Android 6 reports neither the exit status nor a
        # pulled cable, so the line ends by printing a mark.
        line = f"{shlex.join(words)} 2>&1; echo {_EXIT_MARK}$?"
        _, output = self._call("shell", line, timeout=timeout)
        ended = re.search(rf"{_EXIT_MARK}(\d+)$", output, re.MULTILINE)
        if ended is None:
            raise self._failure(f"The phone did not finish `{words[0]}`", output)
        return int(ended[1]), output[: ended.start()]

    def push(self, local: Path, remote: str) -> None:
        status, output = self._call("push", str(local.resolve()), remote, timeout=SLOW_SECONDS)
        if status:
            raise self._failure(f"Could not copy {local} to the phone", output)

    def install(self, apk: Path) -> None:
        # -r keeps an installed copy's data, and -t admits what Android Studio's Run button builds.
        _, output = self._call("install", "-r", "-t", str(apk.resolve()), timeout=SLOW_SECONDS)
        if "Success" not in output.splitlines():  # Android 6 exits with 0 either way
            raise self._failure(f"The phone did not install {apk}", output)

    def has_app(self, package: str) -> bool:
        return "package:" in self.try_shell("pm", "path", package)[1]

    def describe(self) -> str:
        """Maker, model, chip, Android version and instruction set, as the phone gives them."""
        known = dict(re.findall(r"^\[(.+?)\]: \[(.+)\]$", self.shell("getprop"), re.MULTILINE))

        def named(maker_key: str, model_key: str) -> str:
            maker, model = known.get(maker_key, ""), known.get(model_key, "")
            return model if model.lower().startswith(maker.lower()) else f"{maker} {model}".strip()

        # Phones name their chip from Android 12 on. Before, the board is the nearest thing.
        chip = named("ro.soc.manufacturer", "ro.soc.model")
        chip = chip or known.get("ro.board.platform") or known.get("ro.hardware", "unknown chip")
        details = [chip, f"Android {known.get('ro.build.version.release', '?')}"]
        details.append(known.get("ro.product.cpu.abi", "unknown ABI"))
        name = f"{named('ro.product.manufacturer', 'ro.product.model')} ({', '.join(details)})"
        emulated = "1" in (known.get("ro.kernel.qemu"), known.get("ro.boot.qemu"))
        return f"Emulator, not a phone: {name}" if emulated else name

    def _call(self, *arguments: str, timeout: float) -> tuple[int, str]:
        try:
            return _run(self.adb, "-s", self.serial, *arguments, timeout=timeout)
        except subprocess.TimeoutExpired:
            raise self._failure("The phone did not answer", f"waited {timeout:g} seconds") from None

    def _failure(self, what: str, output: str) -> EdgeleafError:
        if _states(self.adb).get(self.serial) != "device":
            return EdgeleafError(
                f"The phone {self.serial} was disconnected. Check its cable and run the same command again."
            )
        return EdgeleafError(f"{what}: {last_lines(output)}")


def find_phone(serial: str | None = None) -> Phone:
    """The phone named by `serial` or by ANDROID_SERIAL, or else the only one attached."""
    adb = _find_adb()
    states = _states(adb)
    serial = serial or os.environ.get("ANDROID_SERIAL")
    if not states:
        raise UsageError(
            "adb finds no phone. Plug one in with a data cable, and turn on USB debugging in its "
            "Developer options."
        )
    if serial and serial not in states:
        raise UsageError(f"adb finds no phone with the serial {serial}. It finds: {', '.join(states)}.")
    if not serial and len(states) > 1:
        raise UsageError(
            f"Several phones are attached: {', '.join(states)}. Unplug the others, or set ANDROID_SERIAL "
            "to the one to measure."
        )
    serial = serial or next(iter(states))
    if (state := states[serial]) != "device":
        remedy = _REMEDIES.get(state, f"is in the state '{state}'. Wait until Android has started on it.")
        raise UsageError(f"The phone {serial} {remedy}")
    return Phone(adb, serial)


def last_lines(output: str) -> str:
    """The end of a tool's output, where it says what went wrong."""
    return " ".join([line.strip() for line in output.splitlines() if line.strip()][-4:]) or "no output"


def _find_adb() -> str:
    adb = shutil.which("adb")
    if adb is None and (sdk := os.environ.get("ANDROID_HOME")):
        adb = shutil.which("adb", path=Path(sdk) / "platform-tools")
    if adb is None:
        raise UsageError(
            "adb is not installed. Install Android's platform tools (on Debian or Ubuntu, "
            "`apt install adb`), and put adb on PATH or set ANDROID_HOME."
        )
    return adb


def _states(adb: str) -> dict[str, str]:
    """Each attached device's serial and state."""
    try:
        status, output = _run(adb, "devices", timeout=QUICK_SECONDS)
    except subprocess.TimeoutExpired:
        raise EdgeleafError("adb does not answer. Run `adb kill-server` and try again.") from None
    if status:
        raise EdgeleafError(f"`adb devices` failed: {last_lines(output)}")
    return dict(re.findall(r"^(.+)\t(no permissions|\w+)", output, re.MULTILINE))


def _run(*command: str, timeout: float) -> tuple[int, str]:
    # Text mode also undoes the \r\n of the terminal that Android 6 runs every command in.
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
    )
    return done.returncode, done.stdout + done.stderr
