"""A wrapper of Hugging Face tokenisers that never encodes a user's text as a control token."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from nmt.errors import UserError, first_line
from nmt.text.huggingface.library import transformers

# A Rust tokeniser changes its options for each call, so two threads must not use it at once.
_LOCK = threading.Lock()
_ANSWER = "\U0010fffc"  # marks the place of an answer in a chat


class Tokenizer:
    """The tokeniser in a model folder. Its ids are the model's own, without `OFFSET`."""

    def __init__(self, folder: Path) -> None:
        try:
            self.inner = transformers().AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False, local_files_only=True
            )
        except UserError:
            raise
        except Exception as error:  # its errors have no common base
            cause = first_line(error)
            raise UserError(
                f"The tokeniser in {folder} cannot be loaded ({cause}). Copy the model's whole "
                "folder again."
            ) from None
        # M2M100's tokeniser may keep its language codes apart from its vocabulary.
        self.inner.add_tokens([*getattr(self.inner, "lang_token_to_id", ())], special_tokens=True)

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each token."""
        return self.inner.get_vocab()

    @cached_property
    def special(self) -> frozenset[int]:
        """The ids of the control tokens, which stand for no text."""
        added = (i for i, token in self.inner.added_tokens_decoder.items() if token.special)
        return frozenset({*added, *self.inner.all_special_ids} - {self.unknown})

    @property
    def unknown(self) -> int | None:
        """The id for text that the vocabulary cannot spell. Byte-level vocabularies have none."""
        is_control = self.inner.unk_token_id in (self.inner.eos_token_id, self.inner.bos_token_id)
        return None if is_control else self.inner.unk_token_id

    def add(self, token: str) -> int:
        """Add a control token, and return its id."""
        self.inner.add_tokens([token], special_tokens=True)
        vars(self).pop("special", None)
        self.ids[token] = self.inner.convert_tokens_to_ids(token)
        return self.ids[token]

    def encode(self, text: str, is_target: bool = False) -> list[int]:
        """The ids of a user's text. A string such as `</s>` in it gets ordinary subwords."""
        has_own_subwords = is_target and hasattr(self.inner, "spm_target")  # as in Marian's
        side = {"text_target" if has_own_subwords else "text": text}
        with _LOCK:
            ids = self.inner(**side, add_special_tokens=False, split_special_tokens=True).input_ids
        if self.special.isdisjoint(ids):
            return ids
        # Some tokenisers still encode a literal `</s>` as the control token. Insert a space into
        # that string, and encode again.
        spelled = next(i for i in ids if i in self.special)
        token = self.inner.convert_ids_to_tokens(spelled)
        if token not in text or len(token) < 2:
            return [i for i in ids if i not in self.special]
        return self.encode(text.replace(token, f"{token[0]} {token[1:]}"), is_target)

    def encode_template(self, text: str) -> list[int]:
        """The ids of a prompt template. Unlike `encode`, this recognises control tokens."""
        with _LOCK:
            return self.inner(text, add_special_tokens=False, split_special_tokens=False).input_ids

    def decode(self, ids: Sequence[int]) -> str:
        with _LOCK:
            return self.inner.decode(
                ids,
                skip_special_tokens=True,
                clean_up_tokenization_spaces=False,  # which would make "use .NET" into "use.NET"
            )

    @cached_property
    def turn_ends(self) -> list[int]:
        """The id of the control token that ends an answer in the chat template, if there is one.

        The token need not be the end-of-text token: Gemma has `<end_of_turn>` beside `<eos>`.
        """
        if not self.inner.chat_template:
            return []
        chat = [{"role": "user", "content": "a"}, {"role": "assistant", "content": _ANSWER}]
        after = self.inner.apply_chat_template(chat, tokenize=False).partition(_ANSWER)[2]
        return [i for i in self.encode_template(after) if i in self.special][:1]

    @cached_property
    def line_ends(self) -> list[int]:
        """The ids of the tokens that hold a line break."""
        # SentencePiece writes a line break as a byte piece, and byte-level BPE as Ċ.
        likely = (i for token, i in self.ids.items() if {*token} & {*"\nĊ"} or token == "<0x0A>")
        return sorted(i for i in likely if "\n" in self.decode([i]))
