"""Parsing an expression into a `LinearForm`, by recursive descent. No text is ever run as code.

The operators, their precedence and the functions are GeNIe's. Hugin's means use a part of them.
"""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sepset.errors import ParseError, listing
from sepset.formats.continuous.linear_forms import LinearForm, by_state, chosen, sum_of
from sepset.formats.tokens import MAX_NESTING, Tokens
from sepset.model.local import Family

_LETTER = r"[^\s\x00-\x40\x5b-\x5e\x60\x7b-\x7f]"  # with _ and all beyond ASCII
_NUMBER = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?"
WORD = rf"{_NUMBER}|{_LETTER}(?:{_LETTER}|[0-9.])*+|<[>=]|>="

_DEEPEST = MAX_NESTING // 2  # each level takes several of Python's frames
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": np.equal, "<>": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater,
    ">=": np.greater_equal,
}  # fmt: skip
_ARGUMENT_COUNTS = {
    "Normal": (2, 2), "If": (3, 3), "Choose": (2, inf), "Switch": (3, inf), "And": (1, inf),
    "Or": (1, inf), "Sqrt": (1, 1),
}  # fmt: skip
_ZERO, _ONE = LinearForm(0.0), LinearForm(1.0)


class DiscreteParent(NamedTuple):
    """A discrete parent as an expression sees it. A numeric one's states are ranges or numbers."""

    name: str
    state_ids: Sequence[str]
    is_numeric: bool = False


class _InState(NamedTuple):
    """`form` in one state of a parent, and 0 in the others. With no form it is the test itself.

    A sum may have one for every state, so it becomes an array over the states only when it must.
    """

    parent: DiscreteParent
    place: int
    form: LinearForm | None = None


Value = LinearForm | DiscreteParent | _InState | str


class ExpressionParser:
    """A parser of one node's expressions, which may name its continuous and `discrete` parents."""

    def __init__(
        self, tokens: Tokens, family: Family, discrete: Mapping[str, DiscreteParent]
    ) -> None:
        self._tokens, self._family, self._discrete = tokens, family, discrete
        self._continuous, self._depth = set(family.continuous), 0
        self._axes = list(family.discrete)
        self._place_of = {  # of a repeated id, the first
            name: {state: place for place, state in reversed([*enumerate(parent.state_ids)])}
            for name, parent in discrete.items()
        }

    def form(self) -> LinearForm:
        """Take an expression. A number that is not finite is left for the node to refuse."""
        with np.errstate(all="ignore"):
            return self._as_form(self._conditional())

    def refusal(self, cause: str) -> ParseError:
        return self._tokens.error(
            f"the equation of {self._family.name!r} {cause}. sepset reads equations that are "
            "linear in the continuous parents, with Normal noise."
        )

    def _conditional(self) -> Value:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise self.refusal(f"is nested more than {_DEEPEST} deep")
        value = self._sum()
        while self._tokens.next in _COMPARISONS:
            value = self._compared(value, self._tokens.take(), self._sum())
        if self._tokens.accept("?"):
            then = self._conditional()
            self._expect(":")
            value = self._if(value, then, self._conditional())
        self._depth -= 1
        return value

    def _sum(self) -> Value:
        terms = [self._product()]
        while self._tokens.next in ("+", "-"):
            sign, term = -1.0 if self._tokens.take() == "-" else 1.0, self._product()
            if isinstance(term, _InState):
                terms.append(term._replace(form=(term.form or _ONE).scaled(sign)))
            else:
                terms.append(self._as_form(term).scaled(sign))
        if len(terms) == 1:
            return terms[0]
        forms, cases = list[LinearForm](), dict[str, list[tuple[int, LinearForm]]]()
        for term in terms:
            if isinstance(term, _InState):
                cases.setdefault(term.parent.name, []).append((term.place, term.form or _ONE))
            else:
                forms.append(self._as_form(term))
        forms += [by_state(own, *self._axis(self._discrete[name])) for name, own in cases.items()]
        return sum_of(forms)

    def _product(self) -> Value:
        value = self._power()
        while self._tokens.next in ("*", "/"):
            left, operator, right = self._as_form(value), self._tokens.take(), self._power()
            if operator == "/":
                value = left.scaled(np.divide(1.0, self._constant(right, "divides by")))
            elif left.is_constant:
                value = self._as_form(right).scaled(left.mean)
            else:
                value = left.scaled(self._constant(right, "multiplies a variable by"))
        return value

    def _power(self) -> Value:
        value = self._signed()
        while self._tokens.accept("^"):
            base, exponent = (
                self._constant(v, "has a power with") for v in (value, self._signed())
            )
            value = LinearForm(np.power(base, exponent))
        return value

    def _signed(self) -> Value:
        is_negative = False
        while self._tokens.next in ("+", "-"):
            is_negative ^= self._tokens.take() == "-"
        value = self._atom()
        return self._as_form(value).scaled(-1.0) if is_negative else value

    def _atom(self) -> Value:
        tokens = self._tokens
        if tokens.accept("("):
            value = self._conditional()
            self._expect(")")
            return value
        is_text = tokens.next.startswith('"')
        word = tokens.name(f"a number or a parent in the equation of {self._family.name!r}")
        if is_text:
            return word
        if word[0] in "0123456789.":
            return LinearForm(float(word))
        if tokens.accept("("):
            return self._call(word)
        if word in self._continuous:
            return LinearForm(0.0, weights={word: 1.0})
        if word in self._discrete:
            return self._discrete[word]
        kind = "a discrete parent" if word in self._family.parents else "none of its parents"
        raise self.refusal(f"uses {word!r}, which is {kind}")

    def _call(self, word: str) -> Value:
        if (function := word.capitalize()) not in _ARGUMENT_COUNTS:
            raise self.refusal(f"uses the function {word}")
        arguments = [self._conditional()]
        while self._tokens.accept(","):
            arguments.append(self._conditional())
        self._expect(")")
        least, most = _ARGUMENT_COUNTS[function]
        if not least <= len(arguments) <= most:
            raise self.refusal(f"gives {word} the wrong number of arguments, {len(arguments)}")
        first, *rest = arguments
        match function:
            case "Normal":
                if np.any((sd := self._constant(rest[0], "takes an sd from")) < 0):
                    raise self.refusal("has a negative sd")
                mean = self._as_form(first)
                return LinearForm(mean.mean, np.hypot(mean.sd, sd), mean.weights)
            case "If":
                return self._if(*arguments)
            case "Choose":
                places = [LinearForm(float(place)) for place in range(len(rest))]
                return self._switch(first, places, rest, _ZERO)
            case "Switch":
                default = rest.pop() if len(rest) % 2 else _ZERO
                return self._switch(first, rest[::2], rest[1::2], default)
            case "Sqrt":
                return LinearForm(np.sqrt(self._constant(first, "takes the root of")))
        n_true = sum(self._constant(each, "has a condition on") != 0 for each in arguments)
        return LinearForm(1.0 * (n_true >= (len(arguments) if function == "And" else 1)))

    def _if(self, condition: Value, then: Value, otherwise: Value) -> Value:
        if isinstance(condition, _InState) and not condition.form:
            rest = self._as_form(otherwise)
            if rest.is_constant and np.ndim(rest.mean) == np.ndim(rest.sd) == 0 and not rest.mean:
                return condition._replace(form=self._as_form(then))
        holds = self._constant(condition, "has a condition on") != 0
        return chosen(holds, self._as_form(then), self._as_form(otherwise))

    def _switch(
        self, subject: Value, keys: Sequence[Value], results: Sequence[Value], default: Value
    ) -> Value:
        found: Value = self._as_form(default)
        for key, result in zip(reversed(keys), reversed(results), strict=True):  # the first wins
            found = self._if(self._compared(subject, "=", key), result, found)
        return found

    def _compared(self, left: Value, operator: str, right: Value) -> Value:
        for parent, text in ((left, right), (right, left)):
            if isinstance(parent, DiscreteParent) and isinstance(text, str):
                if text not in self._place_of[parent.name] or operator not in ("=", "<>"):
                    raise self._tokens.error(
                        f"the equation of {self._family.name!r} has {parent.name}{operator}"
                        f'"{text}". It may test {parent.name!r} by = or <> for one of '
                        f"{listing(parent.state_ids)}."
                    )
                place = self._place_of[parent.name][text]
                if operator == "=":
                    return _InState(parent, place)
                return LinearForm(1.0 * (self._places(parent) != place))
        a, b = (self._constant(each, "has a condition on") for each in (left, right))
        return LinearForm(1.0 * _COMPARISONS[operator](a, b))

    def _places(self, parent: DiscreteParent) -> np.ndarray:
        """Return the positions of its states, along its own axis."""
        return np.arange(len(parent.state_ids), dtype=float).reshape(self._axis(parent)[1])

    def _axis(self, parent: DiscreteParent) -> tuple[int, list[int]]:
        """Return its axis, and the shape of an array that varies along that alone."""
        shape = [len(parent.state_ids) if p == parent.name else 1 for p in self._axes]
        return self._axes.index(parent.name), shape

    def _as_form(self, value: Value) -> LinearForm:
        if isinstance(value, str):
            raise self.refusal(f'uses the text "{value}" as a number')
        if isinstance(value, _InState):
            return by_state([(value.place, value.form or _ONE)], *self._axis(value.parent))
        if isinstance(value, DiscreteParent):
            if value.is_numeric:
                raise self.refusal(f"uses the intervals or values of {value.name!r} as a number")
            return LinearForm(self._places(value))
        return value

    def _constant(self, value: Value, action: str) -> Any:
        if not (form := self._as_form(value)).is_constant:
            culprit = f"the continuous {next(iter(form.weights))!r}" if form.weights else "a Normal"
            raise self.refusal(f"{action} {culprit}")
        return form.mean

    def _expect(self, mark: str) -> None:
        if not self._tokens.accept(mark):
            raise self._tokens.unexpected(f"{mark!r} in the equation of {self._family.name!r}")
