"""Drivers for tests of the commands: the miniature SDK, changed in one way."""

import shlex
import sys

from stories import ROOT

_DRIVER = """
import sys
sys.path.insert(0, {tests!r})
from faults import variants, miniature, driver
async def misquoted(run, *turn):
    return await run(*turn) | {{"output": "Something else."}}
kit, serve = driver.kit, driver.kit.serve
kit.serve = lambda build, **hello: serve({build}, **hello | dict({hello}))
driver.main({variant!r})
"""


def build(variant="miniature", hello="", build="build"):
    """`hello` is Python for arguments that replace the kit's, and `build` for the function that builds a team."""
    code = _DRIVER.format(tests=str(ROOT / "tests"), variant=variant, hello=hello, build=build)
    return shlex.join([sys.executable, "-S", "-c", code])


# Answers as protocol 1 kits did when the SDK could not be imported.
UNIMPORTABLE = build(build="lambda team: (_ for _ in ()).throw(ValueError('No module named acme'))")
ONLY_LONE_AGENTS = build(build="lambda team: build(team) if team['kind'] == 'agent' else 1 / 0")
MISQUOTES = build(build="lambda team: kit.Built(lambda *turn, run=build(team).run: misquoted(run, *turn))")
# For `sending`.
FIRST_IS_WRONG = "body.update(globals().get('later', {'seed': 1})); globals()['later'] = {}"


def sending(edit, variant="miniature"):
    """`edit` is Python that changes `body`, a request that is about to be sent."""
    code = f"import json, random, time, uuid\npost = miniature.chat.post\ndef edited(model, body):\n    {edit}\n"
    code += "    return post(model, body)\nminiature.chat.post = edited"
    return build(variant, build=f"exec({code!r}, globals()) or build")


def sometimes(fault, pattern):
    """Has the fault in the teams that `pattern` marks with an x, and starts the pattern over at its end."""
    turns = f"turns=__import__('itertools').cycle({pattern!r})"
    faulty = f"kit.Built((it := driver.miniature_variant({fault!r})(team)).run, **it.described())"
    return build(build=f"lambda team, {turns}: {faulty} if next(turns) == 'x' else build(team)")
