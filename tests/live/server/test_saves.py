"""Every editor's way of saving reaches the running world."""

import os
import shutil
import subprocess

import pytest
from live.living import ask, do, runs, see, until, walker

from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.live.server.watcher import Watcher


def in_place(file, text):
    with file.open("r+") as opened:
        opened.write(text)


def truncate_then_write(file, text):
    with file.open("w") as opened:
        opened.write(text[:30])
        opened.flush()
        opened.write(text[30:])


def write_then_rename(file, text):
    file.with_suffix(".tmp").write_text(text)
    file.with_suffix(".tmp").replace(file)


def backup_dance(file, text):
    (file.parent / "4913").touch()
    (file.parent / "4913").unlink()
    backup = file.rename(file.with_suffix(".py~"))
    file.write_text(text)
    backup.unlink()


def real_vim(file, text):
    if not shutil.which("vim"):
        pytest.skip("needs vim")
    (draft := file.parent.parent / "draft").write_text(text)
    script = ["-c", "set backupcopy=no writebackup", "-c", f"%d | 0r {draft}", "-c", "wq"]
    subprocess.run(["vim", "-u", "NONE", "-i", "NONE", "-es", *script, file], check=True)


def same_length_and_time(file, text):
    before = file.stat()
    file.write_text(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def folder_replaced(file, text):
    shutil.rmtree(file.parent)
    file.parent.mkdir()
    file.write_text(text)


def as_windows_writes(file, text):
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))


@pytest.mark.parametrize(
    "save",
    [
        in_place,
        truncate_then_write,
        write_then_rename,
        backup_dance,
        real_vim,
        same_length_and_time,
        folder_replaced,
        as_windows_writes,
    ],
)
def test_a_save_counts_and_so_does_the_next(session, file, save):
    names = ask(session, "world.agents('walker').name.tolist()")
    for mark in (1, 2):
        save(file, walker(mark))
        runs(session, mark)
    assert ask(session, "world.agents('walker').name.tolist()") == names
    assert ask(session, "set(world.agents('walker').age.tolist()) == {world.tick}")


@pytest.mark.parametrize(
    "lose",
    [
        lambda file: file.unlink(),
        lambda file: file.write_text(""),
        lambda file: shutil.rmtree(file.parent),
    ],
)
def test_a_file_that_has_gone_is_no_version_and_counts_when_it_is_back(session, file, lose):
    lose(file)
    tick = ask(session, "world.reload(); world.tick")
    see(session, lambda frame: frame.tick > tick + 5)
    assert ask(session, "set(world.agents('walker').age.tolist()) == {world.tick}")
    file.parent.mkdir(exist_ok=True)
    file.write_text(walker(3))
    runs(session, 3)


def test_a_link_is_followed_to_its_target_and_when_it_is_pointed_elsewhere(session, file, tmp_path):
    try:
        for mark in (1, 3):
            (target := tmp_path / f"elsewhere{mark}" / "real.py").parent.mkdir()
            target.write_text(walker(mark))
            file.unlink()
            file.symlink_to(target)
            runs(session, mark)
            write_then_rename(target, walker(mark + 1))
            runs(session, mark + 1)
    finally:
        file.unlink()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_checkout_of_many_files(session, file):
    def git(*arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *who, *arguments], check=True, capture_output=True)

    git("init")
    for version in (1, 2):
        for part in range(30):
            (file.parent / f"part{part}.py").write_text(f"SHARE = {version}\n")
        imports = "".join(f"import part{part}\n" for part in range(30))
        file.write_text(imports + walker(" + ".join(f"part{part}.SHARE" for part in range(30))))
        git("add", "behaviours")
        git("commit", "--no-gpg-sign", "-m", str(version))
        runs(session, 30 * version)
    git("checkout", "HEAD~1")
    runs(session, 30)
    assert ask(session, "len(world.errors)") == 0


@pytest.mark.parametrize("save", [in_place, write_then_rename, backup_dance])
def test_a_save_and_its_undoing_between_two_looks_count_as_a_save(tmp_path, save):
    """The engine reads files at moments of its own, so it may be running the text in between."""
    (file := tmp_path / "walker.py").write_text(walker(1))
    os.utime(file, (0, 0))
    heard = []

    def changed(paths, whole):
        heard.append(set(paths))
        if len(heard) == 1:  # the watcher cannot look while it is in here
            save(file, walker(2))
            save(file, walker(1))

    watcher = Watcher(changed)
    watcher.watch([file])
    watcher.thread.start()
    try:
        until(lambda: len(heard) > 1)
    finally:
        watcher.watch([])
    assert heard == [{file}, {file}]


def test_a_file_that_is_still_being_written_is_not_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("sandbox.live.server.watcher.LONGEST_BURST_MS", 60_000)
    (file := tmp_path / "walker.py").write_text(walker(1)[:30])
    heard = []

    def changed(saved, whole):
        if not heard:
            file.write_text(walker(1))
        heard.append((saved[file].decode(), whole))

    watcher = Watcher(changed)
    watcher.watch([file])
    watcher.thread.start()
    try:
        until(lambda: len(heard) > 1)
    finally:
        watcher.watch([])
    outcomes = [(text, whole.result()) for text, whole in heard]
    assert outcomes == [(walker(1)[:30], False), (walker(1), True)]


NOTE_READERS = """
import sys, threading
readers = set()
def note(event, arguments):
    if event == "open" and str(arguments[0]).endswith("walker.py"):
        readers.add(threading.current_thread().name)
sys.addaudithook(note)
"""


def test_a_save_runs_as_the_watcher_read_it(workspace):
    """A second read might find the next save half written."""
    with Session(Launch("walk", record=False)) as session:
        runs(session, 0)
        ask(session, NOTE_READERS)
        write_then_rename(workspace / "behaviours/walker.py", walker(1))
        runs(session, 1)
        assert ask(session, "readers") == {"watcher"}


def test_saving_a_file_as_it_is_adopts_it_in_a_snapshot_that_ran_its_own_copy(session, file):
    ask(session, "world.save('before.npz') and None")
    file.write_text(walker(4))
    runs(session, 4)
    do(session, "load", "before.npz")
    do(session, "resume")
    file.chmod(0o600)
    tick = ask(session, "world.tick")
    see(session, lambda frame: frame.tick > tick + 20)
    assert ask(session, "set(world.agents('walker').mark.tolist())") == {0}
    file.write_text(walker(4))
    runs(session, 4)


def test_a_helper_that_was_missing_counts_once_it_is_written(session, file):
    file.write_text("from late import MARK\n" + walker("MARK"))
    see(session, lambda frame: frame.errors)
    (file.parent / "late.py").write_text("MARK = 8\n")
    runs(session, 8)


def test_saving_the_preset_adds_a_layer_and_a_bad_save_of_it_is_only_reported(session, file):
    preset = file.parent.parent / "worlds/walk.toml"
    good = preset.read_text()
    preset.write_text(good + "cuont = 3\n")
    until(lambda: any("walk.toml:9" in news.text for news in list(session.news)))
    preset.write_text(good + "[layers.scent]\n")
    frame = see(session, lambda frame: "scent" in frame.layers)
    assert not frame.errors
    assert ask(session, "set(world.agents('walker').age.tolist()) == {world.tick}")


def test_a_kind_added_to_the_preset_arrives_once_its_behaviour_is_written(session, file):
    preset = file.parent.parent / "worlds/walk.toml"
    preset.write_text(preset.read_text() + "[kinds.newcomer]\ncount = 3\n")
    assert "newcomer.py" in see(session, lambda frame: frame.errors).errors[0].message
    (file.parent / "newcomer.py").write_text("def act(:")
    see(session, lambda frame: frame.errors and "SyntaxError" in frame.errors[0].message)
    (file.parent / "newcomer.py").write_text(walker())
    see(session, lambda frame: [kind.count for kind in frame.kinds] == [20, 3] and not frame.errors)


def test_a_held_reload_waits_for_the_bar(session, file):
    do(session, "set_tempo", 600, 5, 3)
    do(session, "hold", True)
    try:
        file.write_text(walker("me.mark or world.tick"))
        mark = until(lambda: ask(session, "int(world.agents('walker').mark[0])"))
        assert mark % 15 == 0
        assert see(session, lambda frame: frame.marks).marks == [mark]
    finally:
        do(session, "hold", False)


def test_a_behaviours_log_is_not_filled_with_the_watchers_events(session, file):
    ask(session, "import logging; logging.basicConfig(filename='bug.log', level='INFO')")
    file.write_text(walker(7))
    runs(session, 7)
    assert (file.parent.parent / "bug.log").read_text() == ""
