import pytest

from mailweir import Scanner
from mailweir.core.errors import ConfigError
from mailweir.policy import load_policy
from tests.policy.support import OUTSIDE, decide, found


def problems(path):
    with pytest.raises(ConfigError) as error:
        load_policy(path)
    return [problem.removeprefix(f"{path.parent}/") for problem in error.value.problems]


def test_all_mistakes_are_reported_at_once_in_order(write):
    path = write("""
        version: 1
        extends: [default]
        groups:
          payroll: [pay@corp.example]
        detectors:
          badge: {pattern: '(?<=x)\\1'}
        allow:
          - id: a
            sender: payrol
            types: [card, ca_sim]
            expires: 01/02/2031
        rules:
          - id: b
            when:
              recipent: external
            action: quarantin
            mode: enforce
            mode: monitor
          - id: credentials
            mode: off
    """)
    expected = [
        (6, "badge: "),
        (9, "unknown group 'payrol'; did you mean 'payroll'?"),
        (10, "unknown type 'ca_sim'; did you mean 'ca_sin'?"),
        (11, "year-month-day"),
        (15, "unknown key 'recipent'; did you mean 'recipient'?"),
        (16, "did you mean 'quarantine'?"),
        (18, "'mode' is given twice; the first is on line 17"),
        (19, "did you mean 'credential'?"),
    ]
    for problem, (line, cause) in zip(problems(path), expected, strict=True):
        assert problem.startswith(f"policy.yaml:{line}: ")
        assert cause in problem


def rule(keys):
    return f"rules: [{{id: a, when: {{recipient: any}}, {keys}}}]"


def when(condition):
    return f"rules: [{{id: a, action: block, when: {condition}}}]"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no rules"),
        ("version: 1\nrules:\n", "has no rules"),
        ("- a", "the file must be `key: value` pairs"),
        ("version: 2", "reads policies of version 1"),
        ("extends: defualt", "did you mean 'default'?"),
        ("extends: policy.yaml", "loop: policy.yaml -> policy.yaml"),
        ("groups: {a: [b], b: [a]}", "groups contain each other"),
        ("groups: {internal: [a.example]}", "a group's name"),
        ("groups: {a: ['x@a.example, y@a.example']}", "several as a list"),
        ("detectors: {card: {pattern: 'x+y'}}", "built-in"),
        ("detectors: {badge: {patern: x}}", "did you mean 'pattern'?"),
        ("ignore: [{type: card}]", "give 'values' or 'prefixes'"),
        ("ignore: [{type: card, prefixes: '*'}]", "would cover every value"),
        ("ignore: [{type: card, values: '4929 55*'}]", "use 'prefixes'"),
        ("allow: [{id: a, sender: corp.example}]", "covers nothing"),
        ("allow: [{id: a, topics: cv, owner: true}]", "no 'types'"),
        ("rules: [{id: a, when: {finds: card}, action: block, deliver: link}]", "only with `action: pass`"),
        ("rules: [{id: a, when: {finds: card}, action: pass, deliver: lnk}]", "did you mean 'link'"),
        ("rules: [{id: a, when: {recipient_risk: slips}, action: block}]", "did you mean 'slip'"),
        ("allow:\n- id: a\n  types: card\n  recipient:\n", "'recipient' has no value"),
        ("allow: [{id: a, types: card, recipient: []}]", "'recipient' is empty"),
        ("allow: [{id: a, types: card, at_most: 1.000}]", "not a whole number"),
        ("allow: [{id: a, types: card, expires: 2031-02-30}]", "day"),
        ("allow: [{id: a, types: card}, {id: a, types: iban}]", "the id 'a' is given twice"),
        (rule("acton: block"), "did you mean 'action'?"),
        (rule("action: block, release_by: sender"), "goes only with `action: quarantine`"),
        (rule("action: block, add_header: {X-A: b}"), "goes only with `action: pass`"),
        (rule("action: pass, add_header: {Content-Type: b}"), "may not add this header"),
        (rule('action: pass, add_header: {X-A: "b\\r\\nBcc: c"}'), "one line"),
        (rule("action: pass, add_header: {'X-A: b': c}"), "not a header name"),
        (rule('action: block, reason: "a\\e[0m"'), "control characters"),
        (rule(f"action: block, reason: {'x' * 301}"), "room for 300"),
        (rule("action: block, reason: Stop, and think"), "comma in quotes"),
        (when("{recipient: external.}"), "did you mean 'external'?"),
        (when("{recipient: ｅｘｔｅｒｎａｌ}"), "did you mean 'external'?"),
        (when("{sender: büro}"), "unknown group 'büro'"),
        (when("{}"), "has no condition"),
        (when("{any: {sender: a.example, recipient: b.example}}"), "'any' must be a list"),
        (when("{not: [{sender: a.example}]}"), "'not' must be `key: value` pairs"),
        (when("{all: [{not: {finds: {type: card, at_lest: 2}}}]}"), "did you mean 'at_least'?"),
        (when("{finds: {at_least: 2}}"), "say what to find"),
        (when("{finds: ssn}"), "did you mean 'us_ssn'?"),
        (when("{finds: {type: card, at_least: 3, at_most: 2}}"), "no number is"),
        (when("{conflict: us_ssn}"), "'identity'"),
        (when("{predicts: {probability: 90}}"), "less than or equal to 1"),
        (when("{attachment: .exe}"), "did you mean '*.exe'?"),
        (when("{attachment: {type: pdf}}"), "not a media type"),
        (when("{attachment: {larger_than: '1,5 MB'}}"), "not a size"),
        (when("{header: {name: subject, matches: '('}}"), "cannot run"),
        ("tests: [{name: a, expect: pass, rules: nothing}]", "unknown rule 'nothing'"),
        ("tests: [{name: a, expect: pass, recipients: {a@b.example: pass}}]", "not in 'to'"),
    ],
)
def test_a_mistake_is_named_once(write, text, cause):
    (problem,) = problems(write(text))
    assert problem.startswith("policy.yaml:")
    assert cause in problem


def test_mistakes_in_every_file_of_a_chain_are_reported(write):
    write("extends: policy.yaml\nrulez: []", "base.yaml")
    found_problems = problems(write("extends: base.yaml\ngroupz: {}"))
    assert [problem.split(": ")[0] for problem in found_problems] == ["base.yaml:1", "base.yaml:2", "policy.yaml:2"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("{extends: default, allow: [{id: a, types: card, expires: 2020-01-01}]}", "expired on 2020-01-01"),
        (when("{recipient: internal, all: [{recipient: external}]}"), "can never match"),
        (when("{recipient: a.example, any: [{recipient: b.example}, {recipient: u@c.example}]}"), "can never match"),
        (when("{finds: {type: card, at_least: 3}, not: {finds: financial}}"), "can never match"),
        (when("{sender: a.example, not: {sender: [a.example, b.example]}}"), "can never match"),
        (when("{sender: nobody}") + "\ngroups: {nobody: []}", "the group 'nobody' is empty"),
        (when("{finds: card}") + "\nallow: [{id: b, types: financial}]", "the exception 'b' always removes"),
        (when("{login: payrol}") + "\ngroups: {payroll: [a@b.example]}", "did you mean 'payroll'?"),
        (rule("action: pass"), "use `allow`"),
        ("rules: []", "all mail passes"),
    ],
)
def test_warning(load, text, warning):
    (given,) = load(text).warnings
    assert "policy.yaml:1: warning: " in given
    assert warning in given


@pytest.mark.parametrize(
    "condition",
    [
        "{recipient: a.example, all: [{recipient: u@a.example}]}",
        "{recipient: external, not: {recipient: a.example}}",
        "{finds: card, not: {finds: {type: card, at_least: 3}}}",
        "{any: [{recipient: internal}, {recipient: external}]}",
    ],
)
def test_no_warning_for_a_rule_that_can_match(blocking, condition):
    assert blocking(condition).warnings == ()


def test_an_inherited_rule_is_changed_or_switched_off_by_its_id(load):
    policy = load("""
        extends: [gdpr, hipaa]
        rules:
          - {id: credential, action: block}
          - {id: sensitive-number, mode: off}
    """)
    outcome = decide(policy, found("credential")).recipients[OUTSIDE]
    assert (outcome.action, outcome.release_by) == ("block", None)
    assert "password" in outcome.hits[0].reason
    assert decide(policy, found("card")).action == "pass"
    assert policy.warnings == ()


def test_a_shared_parent_does_not_undo_a_change(write):
    write("{extends: default, rules: [{id: credential, action: block}]}", "strict.yaml")
    policy = load_policy(write("extends: [strict.yaml, pci-dss]"))
    assert decide(policy, found("credential")).action == "block"
    assert [path.name for path in policy.files] == ["default.yaml", "strict.yaml", "pci-dss.yaml", "policy.yaml"]


def test_parents_that_disagree_give_a_warning_until_it_is_settled(write):
    for name, action in ("a.yaml", "block"), ("b.yaml", "quarantine"):
        write(f"{{extends: default, rules: [{{id: credential, action: {action}}}]}}", name)
    (warning,) = load_policy(write("extends: [a.yaml, b.yaml]")).warnings
    assert "'action' of 'credential' replaces the one in" in warning
    assert not load_policy(write("{extends: [a.yaml, b.yaml], rules: [{id: credential, action: block}]}")).warnings


def test_the_version_follows_every_file(write):
    write("extends: default", "base.yaml")
    path = write("extends: base.yaml")
    before = load_policy(path).version
    write("extends: gdpr", "base.yaml")
    assert load_policy(path).version != before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_policy_saved_on_windows_is_the_same_policy(write, encoding):
    path = write("rules:\n- id: 007\n  when: {recipient: bücher.example}\n  action: Block\n  reason: no\n")
    version = load_policy(path).version
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    decision = decide(load_policy(path), to=["u@bücher.example"])
    hit = decision.recipients["u@bücher.example"].hits[0]
    assert (decision.policy_version, hit.rule, hit.reason) == (version, "007", "no")


def test_a_policy_may_name_the_word_lists_without_defining_them(load):
    policy = load("{extends: hipaa, allow: [{id: a, types: [dob, clinical_word]}]}")
    assert "clinical_word" in [detector.type for detector in policy.detectors] and not policy.warnings
    assert "clinical_word" not in [detector.type for detector in load_policy("hipaa").detectors]


def test_a_topic_that_nobody_taught_is_refused(blocking):
    policy = blocking("{topic: helth}")
    assert "did you mean 'health'" in policy.warnings[0]
    with Scanner(policy) as scanner, pytest.raises(ConfigError, match="unknown topic 'helth'"):
        scanner.check()


@pytest.mark.parametrize("pasted", ["fu\u0308r uns", "für\xa0uns", "für uns\u200b", "\u202afür uns\u202c"])
@pytest.mark.parametrize("test", ["contains", "matches"])
def test_pasted_words_mean_what_they_look_like(tmp_path, pasted, test):
    rule = f"{{id: a, when: {{header: {{name: Subject, {test}: {pasted}}}}}, action: block}}"
    (path := tmp_path / "policy.yaml").write_text(f"version: 1\nrules: [{rule}]", "utf-8")
    assert decide(load_policy(path), headers=(("subject", "Nur für uns"),)).action == "block"
