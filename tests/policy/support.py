"""Made-up evidence, so that the engine is tested apart from the detectors."""

from types import SimpleNamespace

from mailweir.core.content import Part, PartRole, Status
from mailweir.core.evidence import Envelope, Evidence
from mailweir.core.findings import Category, Confidence, Finding, Zone
from mailweir.core.recipients import RecipientRisk, RiskKind
from mailweir.detect import TYPES
from mailweir.policy import Organisation
from mailweir.policy.facts import Answers, Facts

BODY = Part("body", Status.READ, "text", PartRole.BODY)
CORP = Organisation(["corp.example"], freemail_domains=["webmail.example"])
OUTSIDE = "sam@outside.example"


def found(kind, count=1, *, prefix="", part=BODY, confidence=Confidence.HIGH, zone=Zone.BODY):
    category = TYPES.get(kind, Category.PERSONAL)
    return tuple(Finding(kind, category, confidence, f"{prefix}{n:09}", part, 0, 1, zone) for n in range(count))


def risky(kind, probability=0.9):
    return Answers(risks=(RecipientRisk(RiskKind(kind), probability, "It looks wrong."),))


def decide(
    policy, findings=(), *, to=(OUTSIDE,), sender="ann@corp.example", login="", options=None, about=(), **evidence
):
    """`about` has the answers for some recipients. As in a scan, the policy gets only those that it asks for."""
    screening = policy.screen(Evidence(findings=tuple(findings), **evidence), Envelope(sender, tuple(to), login), CORP)
    answers = {
        address: Answers.to(policy.questions(screening).get(address, ()), _source(given))
        for address, given in dict(about).items()
    }
    return policy.decide(screening, Facts(answers), **options or {})


def _source(given):
    return SimpleNamespace(**given._asdict(), risk={risk.kind: risk for risk in given.risks}.get)


def actions(decision):
    return [outcome.action for outcome in decision.recipients.values()]
