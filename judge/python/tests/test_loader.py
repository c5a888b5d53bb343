import numpy as np
import pytest
from decoding_katas.driver.protocol import Tag

PROBS = np.array([0.25, 0.75])

# Each program's `f` returns 7 if exactly the right statements run.
PROGRAMS = {
    "demonstrations": """
        import numpy as np, absent_plotting as plt
        from absent_types import Vector
        name = input()
        def f(probs: Vector) -> Vector: return int(np.sum([3, 4]))
        probs = open("data.txt").read()
        np.save("/absent/out.npy", f(probs))
        np.testing.assert_equal(f(probs), 0)
        while True: plt.show()
    """,
    "last definition": """
        LIMIT = 1 / 0
        def f(probs): return 1
        LIMIT = 7
        def f(probs): return LIMIT
    """,
    "value at the time of a read": """
        x = 3
        def double(): return 2 * x
        y = double()
        x = 1
        def f(probs): return x + y
    """,
    "modifications": """
        import heapq
        TABLE = [0]
        TABLE[0] = 1
        TABLE.append(1)
        TABLE += [1]
        alias = TABLE
        alias.append(1)
        def fill(values): values.append(1)
        fill(TABLE)
        def extend(): TABLE.append(1)
        def set_up(): extend()
        set_up()
        for _ in range(1): heapq.heappush(TABLE, 1)
        def f(probs): return sum(TABLE)
        print(TABLE, 1 / 0)
    """,
    "global statement": """
        def configure(value):
            global LIMIT
            LIMIT = value
        def f(probs): return LIMIT
        configure(7)
    """,
    "registry": """
        REGISTRY = {}
        def register(function):
            REGISTRY[function.__name__] = function
        @register
        def seven(): return 7
        def f(probs): return REGISTRY["seven"]()
    """,
    "patched library and class": """
        import math
        class Settings: offset = 0
        math.tau = 3
        Settings.offset = 4
        def f(probs): return math.tau + Settings.offset
    """,
    "library setting": """
        import numpy as np
        np.seterr(all="raise")
        def f(probs): return 7 if np.geterr()["under"] == "raise" else 0
    """,
    "demonstration that fills a cache": """
        CACHE = {}
        def f(probs):
            CACHE[0] = 7
            return CACHE[0]
        print(f(input()))
    """,
    "rebinding by a decorator call": """
        def f(probs): return 6
        def increment(function): return lambda probs: function(probs) + 1
        f = increment(f)
    """,
    "missing module in an unused branch": """
        import absent_plotting as plt
        from absent_helpers import *
        def f(probs, plot=False):
            if plot: plt.plot(probs)
            return max(7, 0)
    """,
    "fallback import": """
        try:
            from absent import floor
        except ImportError:
            from math import floor
        def f(probs): return floor(7.5)
    """,
    "dynamic lookup": """
        def seven(): return 7
        def f(probs): return globals()["seven"]()
    """,
    "dataclass": """
        from dataclasses import dataclass
        from typing import ClassVar
        @dataclass
        class Pair:
            offset: ClassVar[int] = 4
            value: int
        def f(probs): return Pair(3).value + Pair.offset
    """,
    "main block": """
        LIMIT = 7
        def f(probs): return LIMIT
        if __name__ == "__main__":
            LIMIT = int(input())
    """,
    "colab export": '''
        !pip install numpy \\
            scipy
        TEXT = """
        !seven"""
        # Commented out IPython magic to ensure Python compatibility.
        # %%time
        # def f(probs):
        #     return len(TEXT)
        #

        # A comment.
    ''',
    "notebook": [
        "%matplotlib inline\n!pip install x\nfiles = !ls\nimport math\nmath.floor?",
        "%%bash\nLIMIT=1",
        "this cell never ran (",
        "%%time\nLIMIT = 7.5",
        "def f(probs):\n    return math.floor(LIMIT)\n%timeit f(0)",
    ],
    "sibling modules": {
        "hw.py": """
            import helpers
            from constants import *
            from helpers import set_offset
            set_offset(2)
            helpers.scale = 1
            def f(probs):
                from late import ONE
                return helpers.add(FOUR) + ONE
        """,
        "helpers.py": """
            import absent
            offset = scale = 0
            def set_offset(value):
                global offset
                offset = value
            def add(value): return value * scale + offset
            print(input())
        """,
        "constants.py": "FOUR = 4\nOTHER = 1 / 0",
        "late.py": "ONE = 1",
    },
    "package": {
        "lab/decode/hw.py": """
            import lab.numbers
            from . import local
            from .. import three
            def f(probs): return three() + lab.numbers.ONE + local.THREE
        """,
        "lab/__init__.py": "from .training import train\nfrom .numbers import three",
        "lab/numbers.py": "ONE = 1\ndef three(): return 3",
        "lab/decode/local.py": "THREE = 3",
        "lab/training.py": "syntax error (",
    },
    "method of class Solution": """
        table = open("absent.txt")
        class Solution:
            def __init__(self): self.value = 7
            def get_value(self): return self.value
            def f(self, probs): return self.get_value()
            def other(self): return table
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_loader_runs_what_the_function_needs(driver, name):
    reply = driver.load(PROGRAMS[name])
    assert reply.tag == Tag.DONE, reply.text
    reply = driver.ask(PROBS)
    assert reply.answers == [7], reply.payload


@pytest.mark.parametrize(
    "sources",
    [
        "import absent\ndef f(probs): return absent.x",
        "from absent import *\ndef f(probs): return helper()",
        "from .absent import x\ndef f(probs): return x",
        "import absent\nT = [0]\nT[0] = absent.x\ndef f(probs): return T[0]",
        {
            "hw.py": "from a import x\ndef f(probs): return x",
            "a.py": "from absent import x",
        },
        {"hw.py": "import a\ndef f(probs): return a.x", "a.py": "from absent import x"},
    ],
)
def test_use_of_a_missing_module_names_it(driver, sources):
    assert driver.load(sources).tag == Tag.DONE
    reply = driver.ask(PROBS)
    assert (reply.tag, reply.text) == (Tag.MISSING_MODULE, "absent")


def test_failure_of_a_needed_statement_is_reported(driver):
    reply = driver.load("T = []\nT.append(1 / 0)\ndef f(probs): return len(T)")
    assert (reply.tag, reply.word) == (Tag.RAISED, 2)


def test_traceback_names_cell_and_line(driver):
    driver.load(["x = 1", "%%time\ndef f(probs):\n    return 1 // 0"])
    assert driver.ask(PROBS).text.endswith("\n  at hw.ipynb:cell 2:3: return 1 // 0")


def test_syntax_error_in_the_last_definition_is_reported(driver):
    reply = driver.load(["def f(probs): return 0", "def f(probs):\n    return 1 +"])
    assert (reply.tag, reply.word) == (Tag.INVALID, 2)


def test_each_load_starts_from_new_modules(driver):
    for value in (1, 2):
        driver.load(
            {"hw.py": "from a import f", "a.py": f"def f(probs): return {value}"}
        )
        assert driver.ask(PROBS).answers == [value]
