"""The `linkcast` command of a wheel, and `python -m linkcast`. It hands the process over to the real program."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "bin", "linkcast")
    # The GPU helpers look here for NVIDIA's wheels; see calibrate/capture/nvidia_libraries.hpp.
    # The path's first entry is the script's folder or the current one, which is no place to load libraries from.
    folders = sys.path if getattr(sys.flags, "safe_path", sys.flags.isolated) else sys.path[1:]
    with_nvidia = [os.path.abspath(folder) for folder in folders if os.path.isdir(os.path.join(folder, "nvidia"))]
    if with_nvidia:
        os.environ.setdefault("LINKCAST_SITE_PACKAGES", os.pathsep.join(with_nvidia))
    # Python ignores these, and both linkcast and a captured program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        print(f"linkcast: cannot run {program}: {error.strerror}; install linkcast again", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
