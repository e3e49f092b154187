"""A script that adds two people and the sites on its standard input, and prints the people's tokens.

One process for all: each `jobgate` command takes seconds to start.
"""

import json
import sys

from gateway.cli.database import prepare


def seed():
    from accounts.models import User
    from accounts.users.tokens import TokenSpec, add_token
    from accounts.users.users import add_user
    from sites.models import Site

    Site.objects.bulk_create(Site(**settings) for settings in json.load(sys.stdin))
    for name in ("researcher", "admin"):
        known = User.objects.filter(email=f"{name}@example.edu").first()
        user = known or add_user(email=f"{name}@example.edu", employee=True, admin=name == "admin")
        print(add_token(user=user, spec=TokenSpec(name="tests", admin=user.is_staff))[1])


if __name__ == "__main__":
    prepare()
    seed()
