"""What a command's arguments accept, in terms that leave out the names used inside it."""

import argparse
import json

from django.core.management import BaseCommand, get_commands, load_command_class

PROBES = ("0", "1", "2", "20", "256", "65535", "2147483647", "-1", "0.5", "word", "a=b,c=", "3,4")
FROM_THE_CORES = ("--workers", "--processes")


def parser_of(command):
    return load_command_class(get_commands()[command], command).create_parser("flipwise", command)


def plain(value):
    return json.loads(json.dumps(value, default=str))


def readings(action):
    """What each probe that the argument accepts is read as."""
    found = {}
    for probe in () if action.nargs == 0 or action.choices else PROBES:
        try:
            found[probe] = plain((action.type or str)(probe))
        except (argparse.ArgumentTypeError, ValueError):
            continue
    return found


def effect(parser, action, flag):
    """What a flag without a value sets, or what giving one with values twice comes to."""
    namespace = argparse.Namespace()
    if action.nargs == 0:
        action(parser, namespace, [], flag)
    elif action.nargs == "+":
        action(parser, namespace, ["first"], flag)
        action(parser, namespace, ["second"], flag)
    return plain(getattr(namespace, action.dest, None))


def describe(command):
    """By flag, and by place for the positional arguments."""
    parser, found = parser_of(command), {}
    djangos = BaseCommand().create_parser("flipwise", command)._option_string_actions
    places = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        groups = [one for one in parser._mutually_exclusive_groups if action in one._group_actions]
        rivals = [one for group in groups for one in group._group_actions if one is not action]
        for flag in action.option_strings or [f"argument {places.index(action) + 1}"]:
            if flag not in djangos:
                found[flag] = {
                    "values": action.nargs if action.nargs is not None else 1,
                    "required": action.required,
                    "default": "by cores" if flag in FROM_THE_CORES else plain(action.default),
                    "choices": plain(list(action.choices or ())),
                    "reads": readings(action),
                    "effect": effect(parser, action, flag),
                    "excludes": [name for one in rivals for name in one.option_strings],
                }
    return found


def describe_all():
    apps = ("sensitivity", "annotate", "analysis")
    ours = [name for name, app in get_commands().items() if app.split(".")[0] in apps]
    return {name: describe(name) for name in sorted(ours)}
