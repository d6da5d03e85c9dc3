"""A formula as text or as LaTeX. A summed variable whose name is already in use gets a prime."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sepset.graph.causal.formulas import Factor, Formula, Probability, factors_of
from sepset.graph.causal.question import CausalQuestion

Primes = Mapping[str, int]  # for each variable in use

_IN_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}$&#%_ "}
    | {"\\": r"\backslash{}", "^": r"\hat{}", "~": r"\sim{}", "-": r"\mbox{-}", "\n": r"\ "}
)


@dataclass(frozen=True)
class Text:
    """Plain text. `rank` puts effects before their causes, as the textbooks do."""

    rank: Mapping[str, int]

    _BAR, _DO, _SUM, _BETWEEN, _BRACKETS = " | ", "do", "Σ_", " ", ("[", "]")

    def equation(self, question: CausalQuestion, formula: Formula) -> str:
        primes = dict.fromkeys([*question.treatment, *question.outcome, *question.given], 0)
        outcome, treatment, given = (
            self._names(each, primes)
            for each in (question.outcome, question.treatment, question.given)
        )
        condition = f"{self._DO}({treatment}){', ' * bool(given)}{given}"
        return f"P({outcome}{self._BAR}{condition}) = {self._formula(formula, primes)}"

    def _formula(self, formula: Formula, primes: Primes) -> str:
        factors = sorted(factors_of(formula), key=lambda pair: self._place(pair[0]))
        top = [factor for factor, power in factors for _ in range(power)]
        bottom = [factor for factor, power in factors for _ in range(-power)]
        return self._ratio(top, bottom, primes) if bottom else self._product(top, primes)

    def _ratio(self, top: list[Factor], bottom: list[Factor], primes: Primes) -> str:
        return " / ".join(
            self._product(side, primes)
            if len(side) < 2 and all(isinstance(each, Probability) for each in side)
            else self._product(side, primes).join(self._BRACKETS)
            for side in (top, bottom)
        )

    def _product(self, factors: list[Factor], primes: Primes) -> str:
        """A sum reaches as far to the right as it can, so all but the last are bracketed."""
        texts = [self._factor(factor, primes) for factor in factors]
        for place, factor in enumerate(factors[:-1]):
            if not isinstance(factor, Probability):
                texts[place] = texts[place].join(self._BRACKETS)
        return self._BETWEEN.join(texts) or "1"

    def _factor(self, factor: Factor, primes: Primes) -> str:
        if isinstance(factor, Probability):
            head, given = (
                self._names(sorted(each), primes) for each in (factor.head, factor.given)
            )
            return f"P({head}{self._BAR * bool(given)}{given})"
        inner = {**primes, **{name: primes.get(name, -1) + 1 for name in factor.over}}
        over = self._names(sorted(factor.over), inner)
        return f"{self._SUM}{{{over}}} {self._formula(factor.body, inner)}"

    def _place(self, factor: Factor) -> int:
        if isinstance(factor, Probability):
            return -max(map(self.rank.__getitem__, factor.head))
        return 1

    def _names(self, names: Iterable[str], primes: Primes) -> str:
        return ", ".join(self._name(name) + "'" * primes[name] for name in names)

    def _name(self, name: str) -> str:
        return name


class Latex(Text):
    """LaTeX for maths mode, with no package."""

    _BAR, _DO, _SUM, _BETWEEN = r" \mid ", r"\mathrm{do}", r"\sum_", r" \, "
    _BRACKETS = (r"\left[", r"\right]")

    def _ratio(self, top: list[Factor], bottom: list[Factor], primes: Primes) -> str:
        return rf"\frac{{{self._product(top, primes)}}}{{{self._product(bottom, primes)}}}"

    def _name(self, name: str) -> str:
        is_letter = len(name) == 1 and name.isalpha()
        return name if is_letter else rf"\mathit{{{name.translate(_IN_LATEX)}}}"
