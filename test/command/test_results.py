"""Kairos replaces only its own unchanged results, deletes nothing, and shows them only to readers of the input."""

import os
import shutil
import signal
import stat
import struct
import subprocess
from contextlib import contextmanager

import netCDF4
import pytest
from cases import MEMBERS, assert_close, command_line, plot, snapshot, take, write_netcdf

NANOSECONDS = 10**9


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def result_modes(case):
    return {mode_of(case.output / path) for path in snapshot(case.output)}


def use_member_folders(case):
    for m in range(MEMBERS):
        write_netcdf(case.folder / f"mem{m}/restart.nc", take(case.arrays, "member", m))
    case.settings["Ensemble/Files"] = "mem*"


def edit_in_place(path):
    """Changes a value, and not the file's size."""
    with netCDF4.Dataset(path, "a") as dataset:
        dataset["ps" if "ps" in dataset.variables else "observations/value"][0] = 0


def drop_fractions_of_seconds(folder):
    """As a file system with coarse times holds one run's results."""
    second = (folder / "diagnostics.nc").stat().st_mtime_ns // NANOSECONDS - 2
    for path in snapshot(folder):
        os.utime(folder / path, (second, second))


@contextmanager
def paused_while_writing(case):
    """The run advances only in short steps until its first result appears, and then waits for the block to end."""
    line = command_line("analyze", case.write())
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        while not (case.folder / ".analysis.kairos-partial/forecast.nc").exists():
            assert process.poll() is None
            process.send_signal(signal.SIGCONT)
            os.sched_yield()
            process.send_signal(signal.SIGSTOP)
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)


@pytest.fixture
def other_group():
    groups = [os.getegid() + 1] if os.geteuid() == 0 else [group for group in os.getgroups() if group != os.getegid()]
    if not groups:
        pytest.skip("the user belongs to only one group")
    return groups[0]


# ---- What is replaced ----


@pytest.mark.parametrize("name", ["forecast.nc", "diagnostics.nc"])
def test_a_file_of_the_users_is_not_replaced(case, ranks, name):
    case.output.mkdir()
    (case.output / name).write_text("another system's analysis")
    case.refuse("Output/Directory", f"analysis/{name}", ranks=ranks)
    case.refuse("Output/Directory", f"analysis/{name}", arguments=["--dry-run"])


@pytest.mark.parametrize("change", ["edited", "grown-with-its-time-kept", "renamed", "protected", "made-a-link"])
def test_a_result_that_was_changed_is_not_replaced(case, change):
    case.run("--set", "Output/Increments=true")
    result = case.output / "forecast.nc"
    before = result.stat()
    if change == "edited":
        edit_in_place(result)
    elif change == "grown-with-its-time-kept":
        result.write_bytes(result.read_bytes() + b"more")
        os.utime(result, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "renamed":
        (case.output / "increments.nc").replace(result)
    elif change == "protected":
        result.chmod(0o444)
    else:
        result.symlink_to(result.rename(case.folder / "archived.nc"))
    case.refuse("Output/Directory", "analysis/forecast.nc")


def test_a_link_in_the_place_of_a_members_folder(case):
    use_member_folders(case)
    case.output.mkdir()
    (case.folder / "elsewhere").mkdir()
    (case.output / "mem3").symlink_to(case.folder / "elsewhere")
    case.refuse("Output/Directory", "analysis/mem3 is a file or a link")


def test_a_file_that_arrives_during_the_analysis(case):
    with paused_while_writing(case) as process:
        case.output.mkdir()
        (case.output / "diagnostics.nc").write_text("mine")
        process.send_signal(signal.SIGCONT)
        errors = process.communicate()[1]
    assert process.returncode == 1 and "Output/Directory" in errors and "analysis/diagnostics.nc" in errors
    assert list(snapshot(case.output).values()) == [b"mine"]


def test_the_analysis_of_the_cycle_before_stays(case, clean, ranks):
    use_member_folders(case)
    case.run(ranks=ranks)
    (case.output / "empty").mkdir(mode=0o750)
    earlier = {path: data for path, data in snapshot(case.output).items() if path.name == "restart.nc"}
    case.settings["Ensemble/Files"] = "forecast.nc"
    case.run(ranks=ranks)
    assert len(earlier) == MEMBERS and earlier.items() <= snapshot(case.output).items()
    assert mode_of(case.output / "empty") == 0o750
    assert_close(case.result("t"), clean["t"])

    case.settings["Ensemble/Files"] = "mem*"
    case.run("--set", "Localization/Cutoff=2000")
    assert not earlier.items() & snapshot(case.output).items()


@pytest.mark.parametrize("times", ["exact", "whole-seconds", "whole-seconds-and-members-moved-out"])
def test_results_are_known_after_a_copy_that_keeps_their_times(case, clean, times):
    case.run("--set", "Output/Directory=first", "--set", "Localization/Cutoff=2000")
    shutil.copytree(case.folder / "first", case.output)
    if times != "exact":
        drop_fractions_of_seconds(case.output)
    if times.endswith("moved-out"):
        (case.output / "forecast.nc").unlink()
    case.run()
    assert_close(case.result("t"), clean["t"])


@pytest.mark.parametrize("name", ["forecast.nc", "diagnostics.nc", "increments.nc"])
def test_whole_seconds_still_show_what_is_not_kairos_own(case, name):
    case.run()
    if name == "increments.nc":  # has the results' time, but is not in their list
        (case.output / name).write_text("mine")
    drop_fractions_of_seconds(case.output)
    if name != "increments.nc":
        edit_in_place(case.output / name)
        os.utime(case.output / name, (int((case.output / name).stat().st_mtime),) * 2)
    if name == "diagnostics.nc":  # so that it is the only result to be replaced
        use_member_folders(case)
    case.refuse("Output/Directory", f"analysis/{name}", arguments=["--set", "Output/Increments=true"])


@pytest.mark.parametrize("directory", ["absent", "empty", "filled"])
def test_files_that_a_kill_left_between_two_renames(case, directory):
    previous = case.folder / ".analysis.kairos-previous"
    previous.mkdir()
    (previous / "log.txt").write_text("mine")
    if directory != "absent":
        case.output.mkdir()
    if directory == "filled":
        (case.output / "next.txt").write_text("mine too")
        assert previous.name in case.run(status=1).stderr
        assert (previous / "log.txt").read_text() == "mine"
    else:
        case.run()
        assert (case.output / "log.txt").read_text() == "mine" and not previous.exists()


# ---- Who can read the results ----


def test_public_input_gives_results_by_the_umask(case):
    case.folder.chmod(0o700)  # guards the results as it does the input
    case.run()
    assert result_modes(case) == {0o644} and mode_of(case.output) == 0o755


@pytest.mark.parametrize("name", ["mem7/restart.nc", "mem7", "observations.csv", "grid.nc", "own.yaml", "kairos.yaml"])
def test_any_private_input_makes_all_results_private(case, name):
    use_member_folders(case)
    write_netcdf(case.folder / "grid.nc", {"lon": case.arrays["lon"]})
    (case.folder / "own.yaml").write_text("Ensemble: {Model: CF}")
    case.settings |= {"Ensemble/Grid File": "grid.nc", "Ensemble/Model": "own.yaml", "Output/Increments": True}
    case.write()
    (case.folder / name).chmod(0o700 if name == "mem7" else 0o600)
    case.run()
    assert result_modes(case) == {0o600}


def test_a_link_into_a_private_folder(case, ranks):
    case.write()
    (case.folder / "private/open").mkdir(parents=True)
    (case.folder / "private").chmod(0o700)
    link = case.folder / "observations.csv"
    link.symlink_to(link.rename(case.folder / "private/open/observations.csv"))
    case.run(ranks=ranks)
    assert result_modes(case) == {0o600}


def test_a_groups_input_is_shown_to_that_group_alone(case, other_group):
    case.write()
    (case.folder / "observations.csv").chmod(0o640)
    case.run()
    assert result_modes(case) == {0o640}

    os.chown(case.folder / "observations.csv", -1, other_group)
    case.run()
    assert result_modes(case) == {0o600}

    os.chown(case.output, -1, other_group)
    case.output.chmod(0o2750)
    case.run()
    assert result_modes(case) == {0o640} and mode_of(case.output) == 0o2750
    assert {path.stat().st_gid for path in (case.output, *case.output.iterdir())} == {other_group}


def test_an_access_list_does_not_open_the_results_to_the_group(case):
    case.write()
    # As the kernel stores a list: a version, and then each entry's kind, permissions and user.
    owner, one_user, group, mask, others = (1, 6, -1), (2, 4, 12345), (4, 0, -1), (16, 4, -1), (32, 0, -1)
    entries = b"".join(struct.pack("<HHi", *entry) for entry in (owner, one_user, group, mask, others))
    try:
        os.setxattr(case.folder / "observations.csv", "system.posix_acl_access", struct.pack("<I", 2) + entries)
    except OSError:
        pytest.skip("the file system has no access control lists")
    assert mode_of(case.folder / "observations.csv") == 0o640
    case.run()
    assert result_modes(case) == {0o600}


def test_the_partial_folder_is_private(case):
    with paused_while_writing(case) as process:
        assert mode_of(case.folder / ".analysis.kairos-partial") == 0o700
    assert process.returncode == 0


# ---- The picture ----


def test_the_picture_is_as_private_as_the_diagnostics(case):
    case.run()
    for mode in (0o644, 0o640, 0o600):
        (case.output / "diagnostics.nc").chmod(mode)
        assert plot(case.output, "--dpi", "20").returncode == 0
        assert mode_of(case.output / "diagnostics.png") == mode

    (case.output / "diagnostics.nc").chmod(0o644)
    case.output.chmod(0o700)
    assert plot(case.output, "--output", case.folder / "shown.svg").returncode == 0
    assert mode_of(case.folder / "shown.svg") == 0o600 and b"<svg" in (case.folder / "shown.svg").read_bytes()


def test_the_picture_replaces_a_changed_one_only_when_told_to(case):
    case.run()
    picture = case.output / "diagnostics.png"
    assert plot(case.output, "--dpi", "20").returncode == 0
    changed = bytearray(picture.read_bytes())
    changed[len(changed) // 2] ^= 1
    picture.write_bytes(changed)

    refused = plot(case.output, "--dpi", "20")
    assert refused.returncode == 1 and "diagnostics.png" in refused.stderr and picture.read_bytes() == changed
    assert plot(case.output, "--dpi", "20", "--output", picture).returncode == 0 and picture.read_bytes() != changed
