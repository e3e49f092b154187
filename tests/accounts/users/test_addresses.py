import pytest

from accounts.users.addresses import addresses_in, clean_address
from core.validation import BadValue

A, B, BOSS = "a@example.edu", "b@example.edu", "boss@example.edu"


@pytest.mark.parametrize(
    "typed", [" A@Example.edu ", f"Ann Lee <{A}>", f'"Lee, Ann" <{A}>,', f"<{A}>", f"mailto:{A}", f"{A} <{A}>"]
)
def test_an_address_may_come_with_a_name(typed):
    assert clean_address(typed) == A


@pytest.mark.parametrize(
    "typed", [f"{B}, Ann <{A}>", f"Ann <{A}>, Bo <{B}>", "jan de.vries@example.edu", f"{'a' * 250}@example.edu"]
)
def test_anything_else_is_no_address(typed):
    with pytest.raises(BadValue):
        clean_address(typed)


@pytest.mark.parametrize(
    "pasted",
    [
        f"{A}\r\n\r\n{B}\r\n",
        f"{A}, {B}",
        f"{A} {B}",
        f"Lee, Ann <{A}>; Ng, Bo <{B}>",
        f"Ann Lee {A}\n4711 {B}",
        f"\ufeffName;E-Mail\nLee, Ann;{A}\nBo;{B}\n;\n",
        f"Name\tSupervisor's mail\tMail\nAnn\t{BOSS}\t{A}\nBo\t\t{B}",
        f'Name,Email,Tutor\n"Lee, Ann",{A},{BOSS}\nBo,{B},{BOSS}',
        f"Student email,Private email\n{A},x@example.org\n{B},y@example.org",
    ],
)
def test_a_pasted_list_gives_the_students(pasted):
    assert addresses_in(pasted) == [A, B]


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        (f"Ann\t{A}\t{BOSS}", "Which is the student's"),
        (f"Ann,{A},{BOSS}", "Which is the student's"),
        (f"{A},{BOSS}\n{B},{BOSS}", "Which is the student's"),
        (f"Name,Email,Tutor\nAnn,,{BOSS}", "has no mail address"),
        (f"Mail,Other mail\n{A},{B}", "does not say"),
        ("jan de.vries@example.edu", "with a space"),
        ("Jan de.vries@example.edu", "with a space"),
        ("Jan de Vries\tjan de vries@example.edu", "with a space"),
        (f"Ismail Khan\n{A}", "Line 1"),
        (f"ann.gmail.com\n{A}", "Line 1"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(pasted, cause):
    with pytest.raises(BadValue, match=cause):
        addresses_in(pasted)
