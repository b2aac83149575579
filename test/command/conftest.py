import pytest

pytest.register_assert_rewrite("cases")

from cases import Case  # noqa: E402


@pytest.fixture
def case(tmp_path):
    return Case(tmp_path)


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    """The unchanged case's analysis, by NumPy."""
    plain = Case(tmp_path_factory.mktemp("clean"))
    predicted = plain.predict()
    states = {"t": plain.t, "ps": plain.ps}
    return {"predicted": predicted} | {name: plain.expect(state, predicted=predicted) for name, state in states.items()}


@pytest.fixture(params=[1, 3], ids=["1-rank", "3-ranks"])
def ranks(request):
    return request.param
