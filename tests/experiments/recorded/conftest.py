from tests.store.conftest import location, own_cluster, postgres, store  # noqa: F401
