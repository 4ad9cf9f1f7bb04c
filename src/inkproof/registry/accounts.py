"""`python -m inkproof.registry.accounts`, as MLflow's admin: make the pipeline's and the service's accounts.

Run again, it sets their passwords to those in the environment.
"""

import os

from mlflow.server.auth.client import AuthServiceClient

from inkproof.registry.store import unless

# Every account may read. The pipeline must also change what a person has registered or promoted.
RIGHTS = {"PIPELINE": {"experiment": "EDIT", "registered_model": "MANAGE"}, "SERVING": {}}
_WORKSPACE = "default"


def main() -> None:
    """Create or update the two accounts and their roles."""
    server = AuthServiceClient(os.environ["MLFLOW_TRACKING_URI"])
    for account, rights in RIGHTS.items():
        user, password = os.environ[f"{account}_USERNAME"], os.environ[f"{account}_PASSWORD"]
        with unless("RESOURCE_ALREADY_EXISTS"):
            server.create_user(user, password)
        server.update_user_password(user, password)
        name = f"inkproof-{account.lower()}"
        with unless("RESOURCE_ALREADY_EXISTS"):
            server.create_role(_WORKSPACE, name)
        [role] = (role.id for role in server.list_roles(_WORKSPACE) if role.name == name)
        for kind, permission in rights.items():
            with unless("RESOURCE_ALREADY_EXISTS"):
                server.add_role_permission(role, kind, "*", permission)
        with unless("RESOURCE_ALREADY_EXISTS"):
            server.assign_role(user, role)


if __name__ == "__main__":
    main()
