"""Seeded damage to good files, for tests that any bytes give a result or our own error."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
TOKENS = [b"-", b"0", b"1e999", b"nan", b"null", b"[]", b"{}", b'"', b":", b"\n", b"\xff\xff\xff\x7f", b""]


@st.composite
def damaged(draw: st.DrawFn, good: bytes) -> bytes:
    data = bytearray(good)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        patch = draw(st.sampled_from(TOKENS) | st.binary(max_size=8))
        data[start : start + draw(st.sampled_from([len(patch), len(patch), 0, 5, len(data)]))] = patch
    return bytes(data)
