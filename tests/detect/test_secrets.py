"""Passwords in settings, links and commands, and what only looks like one."""

import pytest

from tests.detect.found import DETECTORS, stoppers, sure, values

SECRET = "Weide9hoch!x"
KEY = "q8Zr1kQv0m3Lx7Yw2Tn5Bc9Hd4Jf6Gs1"


@pytest.mark.parametrize(
    "text",
    [
        "mysql -u root -p{} shop",
        "mysqldump -h db -uapp -p'{}' shop > out.sql",
        "sshpass -p {} ssh ops@host",
        'sqlcmd -S db -U sa -P "{}"',
        "redis-cli -h cache -a {}",
        "docker login -u ops -p {} registry.example",
        "net use \\\\files\\pay {} /user:CORP\\ops",
        "net user ops {} /add",
        "sqlplus scott/{}@orcl",
        "ALTER USER ops IDENTIFIED BY {};",
        "ALTER USER 'ops' IDENTIFIED WITH mysql_native_password BY '{}';",
        "CREATE ROLE ops WITH LOGIN PASSWORD '{}';",
        "tool --password={} --verbose",
        "keytool -list -storepass {}",
        "export PGPASSWORD={}",
        "PASSWORD_PROD={}",
        "The password for your account: jreid77 has been reset to: {}",
        "spring.datasource.password.replica = {}",
        'adminPasswordOld: "{}"',
        "mail.smtp.pass={}",
        'smtpPass: "{}"',
        "define('DB_PASSWORD', '{}');",
        "$config['password'] = '{}';",
        '<wsse:Password Type="text">{}</wsse:Password>',
        '<add key="DbPassword" value="{}" />',
        '<property name="password">{}</property>',
        "- name: DB_PASSWORD\n  value: {}",
        '"text": "{{\\"password\\": \\"{}\\"}}"',
        "jdbc:sqlserver://db.example:1433;user=svc;password={};encrypt=true",
        "https://files.example/login?user=svc&password={}&next=home",
        "username=ops&password={}&remember=1",
    ],
)
def test_passwords(text):
    assert values(text.format(SECRET), "credential") == [SECRET]


@pytest.mark.parametrize(
    "text",
    [
        "Cookie: theme=dark; JSESSIONID={}; _ga=GA1.2.1234567890.1234567890",
        "Set-Cookie: auth_token={}; Path=/",
        "https://api.example/v1/items?apikey={}&page=2",
        "X-Api-Key: {}",
        "STRIPE_SECRET_LIVE={}",
    ],
)
def test_keys(text):
    assert values(text.format(KEY), "credential") == [KEY]


@pytest.mark.parametrize(
    "text",
    [
        "The password is 8-20 characters long.",
        "Your password is 90-days old",
        "The password is AES-256 encrypted.",
        "Das Passwort ist 12-stellig.",
        "Password: <your password>",
        "Password: [ask the help desk]",
        "Password: cfg.RedisPassword,",
        "password: userInput.Value,",
        "password = form.cleaned_data['pw']",
        "PASSWORD_MIN_LENGTH=12345",
        "PASSWORD_FILE=secrets/db1.txt",
        "passwordResetUrl: reset2.html",
        "password: Mot de passe",
        "password: Hasło",
        "password: Пароль",
        '"confirmPassword": "Bestätigen",',
        '"forgotPassword": "Kennwort vergessen?"',
        '"passwordTooShort": "Mindestens 8 Zeichen"',
        '"newPassword": "Neues Passwort"',
        "login.password=Nieuw wachtwoord",
        "mysql -u root -p shop",
        "mysql -u root -p$DB_PASSWORD",
        "The suspect was identified by witnesses;",
        "zip -P <password> out.zip",
        f"Cookie: _ga={KEY}; csrftoken={KEY}",
        f"https://zoom.example/j/123?pwd={KEY}",
        f"https://app.example/unsubscribe?token={KEY}",
    ],
)
def test_no_passwords(text):
    assert stoppers(text) == []


@pytest.mark.parametrize(
    ("text", "password"),
    [
        ("The password is 14/05/1983.", "14/05/1983"),
        ("Passwort: 14.05.1983", "14.05.1983"),
        ("The password for the file is 1983-05-14", "1983-05-14"),
        ("User,Password\nann,14.05.1983\n", "14.05.1983"),
        ("The password is BLUE_TIGER.", "BLUE_TIGER"),
        ("Password: Welcome@home.net", "Welcome@home.net"),
        ("The password is P@ssw0rd.Xy.", "P@ssw0rd.Xy"),
        ("Password: $unshine", "$unshine"),
        ("Password: $token", None),
        ("Password: help@corp.example", None),
        ("To reset your password: Help@corp.example", None),
        ("connect(user=name, password=db_password)", None),
        ("The expiry date of your password is 01/03/2027.", None),
        ("Ablaufdatum Passwort: 01.03.2027", None),
        ("User,Last password reset\nann,14.05.2026\n", None),
        ("The password is DB_PASSWORD.", None),
    ],
)
def test_password_that_looks_like_something_else(text, password):
    found = [it.value for it in sure(DETECTORS.find_in_text(text)) if it.type == "credential"]
    assert found == [password] * bool(password)
