import pytest

from tests.alignment.documents import WORDS


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    from tests.public.tiny_encoder import write_encoder  # transformers takes seconds to import

    return write_encoder(tmp_path_factory.mktemp("encoder"), [*WORDS, *map(str.title, WORDS)])


@pytest.fixture(scope="session")
def encoder(encoder_folder):
    from nmt.alignment.encoder import Encoder

    return Encoder(encoder_folder, "cpu")
