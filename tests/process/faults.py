"""What users' code may do to its process. The live and headless survival suites run every row."""

from typing import NamedTuple


class Fault(NamedTuple):
    code: str  # it is at fault on a line that ends in `#!`
    cause: str  # words of the message, in a world whose timeout is 0.3 s
    words: str  # more words of it, whatever the timeout
    headless: str = "act"  # the places where it is tried; fewer, if it costs a new process
    live: str = "act update setup import repl"


IN_TURN_TOO = [f"{places} round rerun" for places in Fault._field_defaults.values()]
# What goes before the faulty code, indented once, in a file whose agents have a number `mark`.
IN_TURN = {
    "round": "from sandbox import one_at_a_time\n@one_at_a_time\ndef trade(me, world):\n",
    "rerun": "def act(me, world):\n"
    "    other = world.agents()[0]\n"
    "    before = other.mark\n"
    "    other.mark = before + 1\n"
    "    if other.mark == before: return  # only a call that runs again sees its own change\n",
}
SWALLOWER = "while True: #!\n  try: #!\n    while True: x = 1 #!\n  except: #!\n    pass #!"

FAULTS = {
    "syntax": Fault("x = = 1 #!", "SyntaxError", "syntax"),
    "exception": Fault("x = [1][3] #!", "IndexError", "out of range", *IN_TURN_TOO),
    "division": Fault("1 / 0 #!", "division by zero", "ZeroDivisionError", live="act"),
    "endless": Fault("while True: x = 1 #!", "0.3 s", "timeout", *IN_TURN_TOO),
    "endless, interpreted": Fault("while str(1): x = 1 #!", "0.3 s", "timeout", *IN_TURN_TOO),
    "swallowing": Fault(SWALLOWER, "0.3 s", "timeout", "update"),
    "swallowing everything": Fault(
        SWALLOWER.replace("except", "except BaseException"), "0.3 s", "timeout", "update", "update"
    ),
    "recursion": Fault("def down(): return down() #!\ndown()", "RecursionError", "depth"),
    "sys.exit": Fault("import sys; sys.exit(3) #!", "SystemExit", "exit"),
    "input": Fault("input('name?') #!", "input()", "input", "update"),
    "input, from a library": Fault(
        "import builtins; builtins.input() #!", "no keyboard", "input", live="act"
    ),
    "os._exit": Fault("import os; os._exit(3) #!", "os._exit", "exit status 3", *IN_TURN_TOO),
    "os._exit(0)": Fault(
        "import os; os._exit(0) #!", "os._exit", "exit status 0", "act import", "act"
    ),
    "crash": Fault(
        "import ctypes; ctypes.string_at(0) #!", "SIGSEGV", "crashed", "setup", "act import"
    ),
    "abort": Fault("import os; os.abort() #!", "SIGABRT", "crashed", "update", "update"),
    "kill": Fault(
        "import os; os.kill(os.getpid(), 9) #!", "SIGKILL", "crashed", "init", "import repl"
    ),
    "asleep": Fault(
        "import time; time.sleep(1000) #!", "0.3 s", "timeout", "setup", "act import repl"
    ),
    "holding the interpreter": Fault(
        "import itertools; all(itertools.repeat(1)) #!", "0.3 s", "timeout", live="update repl"
    ),
    "asleep, holding the interpreter": Fault(
        "import ctypes; ctypes.PyDLL(None).sleep(1000) #!", "0.3 s", "timeout", live="act"
    ),
    "backtracking": Fault(
        "import re; re.match('(a*)*b', 'a' * 99) #!", "0.3 s", "timeout", "import", "import"
    ),
}

# What scripts do that is no fault. Each prints the line "café", with `own_module.py` in the
# current folder.
HABITS = {
    "reconfigure": "sys.stdout.reconfigure(encoding='utf-8', line_buffering=True); print('café')",
    "another encoding": "sys.stdout.reconfigure(encoding='latin-1'); print('café')",
    "a narrow encoding": "sys.stdout.reconfigure(encoding='ascii'); print('café')",
    "bytes": "for byte in 'café\\n'.encode(): sys.stdout.buffer.write(bytes([byte]))",
    "a stream of its own": "sys.stdout = io.TextIOWrapper(sys.stdout.buffer, 'utf-8')\n"
    "print('café')",
    "detach": "sys.stdout = codecs.getwriter('utf-8')(sys.stdout.detach()); print('café')",
    "close": "sys.stdout.close(); print('café')",
    "no line end": "print('café', end='')",
    "a lone surrogate": "print('\\ud800'); print('café')",
    "asking": "assert not sys.stdout.isatty() and sys.stdout.encoding == 'utf-8'; print('café')",
    "descriptors": "os.write(1, b'.'); os.write(sys.stderr.fileno(), b'.'); print('café')",
    "reading": "assert sys.stdin.read() == '' and not sys.stdin.buffer.read(); print('café')",
    "a subprocess": "subprocess.run(['cat'], stdout=sys.stdout, check=True); print('café')",
    "terminating a fork": "fork = multiprocessing.get_context('fork'); begun = fork.Event()\n"
    "other = fork.Process(target=lambda: (begun.set(), time.sleep(999))); other.start()\n"
    "begun.wait(); other.terminate(); other.join(); print('café')",
    "a module in the current folder": "import own_module; print(own_module.WORD)",
}


def furnish_habit(folder, habit):
    """A world w.toml, whose `setup` has the habit."""
    imports = "import codecs, io, multiprocessing, os, subprocess, sys, time\n"
    body = "".join(f"    {line}\n" for line in HABITS[habit].splitlines())
    (folder / "rules").mkdir()
    (folder / "rules/habit.py").write_text(f"{imports}def setup(world):\n{body}", "utf-8")
    (folder / "own_module.py").write_text("WORD = 'café'\n", "utf-8")
    (folder / "w.toml").write_text('size = [3]\nrules = "rules/habit.py"\n')
