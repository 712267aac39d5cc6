from modelled import PAGE, page


def test_the_list_of_what_is_modelled_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run `make docs`"
