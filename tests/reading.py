import pytest

from pyg_oneshot import InputError
from pyg_oneshot.io.pairs import pairs_of, read_pair_table


def read_pairs(path):
    return pairs_of(read_pair_table(path))


def message(read, *arguments, **options):
    with pytest.raises(InputError) as raised:
        read(*arguments, **options)
    assert len(str(raised.value).splitlines()) == 1
    return str(raised.value)
