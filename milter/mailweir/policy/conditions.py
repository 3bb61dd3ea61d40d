"""A `when`: checks and addresses, nested with `all`, `any` and `not`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from mailweir.core.addresses import ANY, NOBODY, Labels, canonical
from mailweir.core.evidence import Evidence
from mailweir.policy.case import Case
from mailweir.policy.checks import files, headers, predictions, recipients, values
from mailweir.policy.checks.base import Check, Needs
from mailweir.policy.facts import Fact, Question
from mailweir.policy.fields import Flag, Many, Party, Section, Verbatim, names_in
from mailweir.policy.sensitive_subject import is_sensitive

Axis = Literal["content", "sender", "recipient"]

# What made a condition hold: each item is a run of one kind of evidence, such as findings.
Support = list[Sequence[Any]]

LOGIN = "login:"


def _login(entry: str, info: ValidationInfo) -> str:
    if entry.lower() in (ANY, NOBODY, *names_in(info).groups):
        return entry.lower()
    if "@" in entry:
        return canonical(entry)
    if "*" in entry:
        raise ValueError(f"{entry!r}: a wildcard needs a domain, as in *@corp.example; `any` is every login")
    return LOGIN + entry.lower()


def _recipient(label: str) -> str:
    if label == NOBODY:
        raise ValueError("every message has a recipient, so 'none' can never match")
    return label


class Parties(Section):
    sender: Many[Party] = ()
    """The envelope sender: addresses, domains, groups, internal, external, or none for a bounce."""
    login: Many[Annotated[Verbatim, AfterValidator(_login)]] = ()
    """The name that the client signed in with: names, addresses, groups, any or none."""
    recipient: Many[Annotated[Party, AfterValidator(_recipient)]] = ()
    """The envelope recipient being decided: addresses, domains, groups, internal, external or freemail."""


class Condition(Parties):
    """All of the keys given must hold."""

    all_of: Annotated[tuple["Condition", ...], Field(min_length=1)] = Field(default=(), alias="all")
    """Every one of these holds."""
    any_of: Annotated[tuple["Condition", ...], Field(min_length=1)] = Field(default=(), alias="any")
    """At least one of these holds."""
    negated: "Condition | None" = Field(default=None, alias="not")
    """This does not hold."""
    first_contact: Flag | None = None
    """History knows no earlier mail to this recipient."""
    sensitive_subject: Flag | None = None
    """The subject names a sensitive matter, whether or not it is about anyone."""
    held: Flag | None = None
    """Another rule holds the message for this recipient."""
    recipient_count: recipients.RecipientCount | None = None
    recipient_risk: recipients.RecipientRisks | None = None
    header: headers.Header | None = None
    sensitivity_label: headers.SensitivityLabel | None = None
    attachment: files.Attachments | None = None
    unread: files.Unread | None = None
    hidden: files.Hidden | None = None
    topic: predictions.Topic | None = None
    predicts: predictions.Predicts | None = None
    conflict: predictions.Conflicts | None = None
    bayes: predictions.Bayes | None = None
    records: values.Records | None = None
    finds: values.Finds | None = None

    @model_validator(mode="after")
    def _check_not_empty(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("has no condition; to match all mail, write `recipient: any`")
        return self

    @cached_property
    def own_checks(self) -> tuple[Check, ...]:
        return tuple(value for name in type(self).model_fields if isinstance(value := getattr(self, name), Check))

    @cached_property
    def _parties(self) -> tuple[Labels, Labels, Labels]:
        return frozenset(self.sender), frozenset(self.login), frozenset(self.recipient)

    def match(self, case: Case) -> Support | None:
        """What makes this hold for the case, or None if it does not."""
        actual = case.message.sender, case.message.login, case.recipient
        for wanted, labels in zip(self._parties, actual, strict=True):
            if wanted and wanted.isdisjoint(labels):
                return None
        if self.first_contact not in (None, case.facts.is_first_contact) or self.held not in (None, case.is_held):
            return None
        if self.sensitive_subject is not None and self.sensitive_subject != is_sensitive(case.message.evidence):
            return None
        support: Support = []
        for check in self.own_checks:
            if (answer := check.answer(case)) is None:
                return None
            support.append(answer)
        for condition in self.all_of:
            if (inner := condition.match(case)) is None:
                return None
            support += inner
        if self.any_of:
            # Every branch is tried, so that the evidence shown does not depend on their order.
            branches = [inner for condition in self.any_of if (inner := condition.match(case)) is not None]
            if not branches:
                return None
            support += [run for branch in branches for run in branch]
        return None if self.negated and self.negated.match(case) is not None else support

    def needs(self, axis: Axis) -> list[Needs]:
        """Measures without which this cannot hold: one from each of the mappings."""
        if axis == "content":
            needs = [need for check in self.own_checks for need in check.needs()]
        else:
            labels = self.sender if axis == "sender" else self.recipient
            needs = [dict.fromkeys(labels, 1)] if labels else []
        needs += [need for condition in self.all_of for need in condition.needs(axis)]
        branches = [condition.needs(axis) for condition in self.any_of]
        if branches and all(branches):
            either: dict[str, int] = {}
            for branch in branches:
                for measure, number in branch[0].items():
                    either[measure] = min(number, either.get(measure, number))
            needs.append(either)
        return needs

    def is_ruled_out(self, evidence: Evidence) -> bool:
        """Whether the content alone keeps it from holding. Exceptions can only take evidence away."""
        for alternatives in self._requirements:
            for each in alternatives:
                if not each.is_ruled_out(evidence):
                    break
            else:
                return True
        return False

    @cached_property
    def _requirements(self) -> list[Sequence["Check | Condition"]]:
        """One of each group must hold."""
        required: tuple[Check | Condition, ...] = (*self.own_checks, *self.all_of)
        groups: list[Sequence[Check | Condition]] = [[each] for each in required]
        return groups + [self.any_of] * bool(self.any_of)

    def reads_details(self) -> bool:
        return any(check.reads_details for condition in self.walk() for check in condition.own_checks)

    def reads_predictions(self) -> bool:
        """Whether it needs the classifier for more than cards and identity numbers."""
        checks = (check for condition in self.walk() for check in condition.own_checks)
        return any(isinstance(it, predictions.Predicts | predictions.Conflicts) and it.reads_details for it in checks)

    def questions(self) -> Iterator[Question]:
        """The facts that must be gathered for it."""
        for condition in self.walk():
            if condition.first_contact is not None:
                yield Fact.FIRST_CONTACT
            for check in condition.own_checks:
                yield from check.questions

    def labels(self) -> set[str]:
        """The addresses, groups and keywords that it names anywhere."""
        own = (
            (one.sender, one.login, one.recipient, *(each.parties for each in one.own_checks)) for one in self.walk()
        )
        return {label for lists in own for labels in lists for label in labels}

    def walk(self) -> Iterator["Condition"]:
        """This condition and all inside it."""
        yield self
        for condition in (*self.all_of, *self.any_of, *filter(None, [self.negated])):
            yield from condition.walk()
