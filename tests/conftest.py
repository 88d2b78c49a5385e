import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if "SPARC_TEST_DATA" not in os.environ:
        pytest.skip("SPARC_TEST_DATA does not name the folder of licensed test data")
    return Path(os.environ["SPARC_TEST_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
