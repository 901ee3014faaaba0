"""A headless run's work in this process, where a test need not wait for two to start."""

from sandbox.experiments.run import headless

NOT_FILES = ("size", "trails", "code", "start", "end")


class Listener:
    stopping, progress = False, None

    def __init__(self):
        self.notices = []
        self.notice = self.notices.append

    def watch(self, engine):
        pass

    def expect(self, timeout):
        pass


def _split(options):
    """Into the files, and the rest."""
    rest = {key: options.pop(key) for key in NOT_FILES if key in options}
    return options, rest


def run(world, ticks, *settings, seed=None, every=1, resume=False, tier="interpreted", **options):
    """Its summary, with the notices that it gave."""
    caller, (files, rest) = Listener(), _split(options)
    source = {"world": world, "seed": seed, "tier": tier, "threads": None}
    arguments = source, list(settings), ticks, files, every, 1000, resume, None
    outcome = headless.run(caller, *arguments, **rest)
    return outcome["summary"] | {"notices": "\n".join(caller.notices)}


def replay(path, caller=None, **options):
    files, rest = _split(options)
    outcome = headless.replay(caller or Listener(), str(path), files, tier="interpreted", **rest)
    return outcome["summary"]
