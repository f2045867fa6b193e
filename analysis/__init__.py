"""What people and models say together."""

from sensitivity import moves

moves.install()
