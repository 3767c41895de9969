//! These tests check what is masked in lines, settings, files and sentences, and what stays readable.

use base64::Engine;
use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

/// `§` stands for the secret, and `¶` for a line break.
const LEAKS: &str = r#"
HTTP_PROXY=http://user:§@proxy.example.com:3128
HTTP_PROXY=http://me@example.com:a@/§@proxy.example.com
HTTP_PROXY=http://me:a#b?c"§@proxy.example.com
HTTP_PROXY=http://me:two §@proxy.example.com
HTTP_PROXY=http://CORP\me:§@[fd00::1]:3128
HTTP_PROXY=me@example.com:§@proxy.example.com:3128
https_proxy=user:§@proxy.example.com:3128
url = redis://:§@cache.example.com
git clone https://§0123456789@git.example.com/a.git
netroot=iscsi:me:§@192.0.2.1::3260::iqn.2026-01.com.example:a
{"auths":{"a.example":{"auth":"§","email":"x"}}}
{"user":"a","password":"a\"b §"}
{"passwords": ["a", "§"]}
{"name": "DB_PASSWORD", "value": "§"}
{'password': '§'}
failed: \"{\\\"auth\\\":\\\"§\\\"}\"
{user: a, password: two §, port: 1}
password = a §
password:§
Password => "§"
config["password"] = "§"
  client-key-data: §
aws_secret_access_key=/§
SECRET_KEY_BASE=§
PASSWORD_PROD=§
export PGPASSWORD='a §'
export TOKEN=${TOKEN:-§}
PASSWORD=$(echo § | rev)
cd /tmp && DB_PASS=a\ § run
Environment="API_TOKEN=a §" B=1
Environment=DB_PASS=§
SetCredential=db:§
//host/share /mnt cifs username=me,password=a,§ 0 0
Server=db;User Id=me;Pwd=§;
node.session.auth.password_in = §
    auth_pass §
requirepass §
masterauth §
stats auth admin:§
user admin insecure-password §
neighbor 192.0.2.1 password §
password root §
secret "§";
192.0.2.1 %any : PSK "a §"
machine a.example login me password §
mka-cak=§
wep-key0=§
key = §
PrivateKey = §
psk="a §"
pin=§
ldap_default_authtok = §
bindpw §
rocommunity § 192.0.2.0/24
com2sec local default §
createUser mon SHA "a §" AES
createUser mon SHA other AES §
1 SHA1 HEX:§
20 MD5 §
# the password is §
#password=§
podman login -u me -p § a.example
oc login --token=§ https://api.example.com
oc create secret generic a --from-literal=password=§
sshpass -p § ssh a
mysql -u me -p§ db
ipmitool -U me -P '§' power on
ldapsearch -x -w § -b dc=a
redis-cli -a § ping
snmpwalk -v2c -c § host
smbclient -U me%§ //a/b
htpasswd -bB /etc/users me §
wpa_passphrase home §
openssl enc -aes256 -pass pass:§
keytool -storepass § -list
skopeo copy --src-creds me:§ a b
subscription-manager register --activationkey § --org 1
aws configure set aws_secret_access_key §
nmcli con mod eth0 802-1x.password §
nmcli dev wifi connect home password §
nmcli con mod home wifi-sec.psk "a §"
iscsiadm -m node -o update -n node.session.auth.password -v §
iscsiadm --name=node.session.auth.password --value=§
tool --password § --verbose
tool --api-key "a §"
args: ["--token", "§"]
ExecStart=/bin/sh -c "tool --password \"a §\""
curl -u me:§ https://a.example
curl --user 'me:a §' https://a.example
curl -H 'Authorization: Bearer §'
curl -H "Authorization: token §" https://a.example
curl -H "X-Api-Key: §" https://a.example
curl -H "PRIVATE-TOKEN:§" https://a.example
curl -H 'Cookie: a=1; session=§'
curl -d '{"password":"§"}' https://a.example
curl 'https://a.example/x?a=1&token=§'
curl 'https://a.example/x?sv=1&sig=§'
curl https://hooks.slack.com/services/T0/B0/§
echo § | passwd --stdin core
echo "core:§"|chpasswd
printf '%s' § | podman login --password-stdin a.example
echo -n § > /etc/luks-keys/data
cryptsetup open /dev/sdb a -d <(echo §)
clevis luks bind -d /dev/sdb -k - tang {} <<< "a §"
chpasswd <<EOF¶core:§¶EOF
cat > /root/token <<'END'¶§¶END
usermod -p '$6$salt$§' core
core:$y$j9T$salt$§:19000::::::
source: data:,§
x %7B%22auth%22%3A%22§%22%7D
-----BEGIN EC PRIVATE KEY-----¶§¶-----END EC PRIVATE KEY-----
-----BEGIN CERTIFICATE-----¶YQ==¶password=§
{"a": "-----BEGIN PRIVATE KEY-----\n§\n-----END PRIVATE KEY-----\n"}
password: |¶  §
passwords:¶- §
passwords = [¶"§",¶]
password = """¶§¶"""
TOKEN="a¶§"
<a><password kind='x'>a §</password></a>
<password>¶  §¶</password>
<property name="password" value="§"/>
- name: DB_PASSWORD¶  value: §
httpHeaders:¶- name: X-Anything¶  value: §
tool --token \¶  §
podman login \¶  -u me \¶  -p § \¶  a.example
echo § \¶  | cryptsetup open a b
TOKEN=a\¶§
command: [sshpass, -p, §]
args:¶- --password¶- §
{"credentials":{"user":"a","value":"§"}}
credentials:¶  admin: §
get(url, auth=("me", "§"))
neighbor a password 7 §
ip ospf message-digest-key 1 md5 §
authentication { auth_type PASS auth_pass § }
curl -sku me:§ https://a.example
curl -F password=§ https://a.example
openssl passwd -6 §
mysql -e "CREATE USER a IDENTIFIED BY '§'"
§§§
register q7Rk2§x9Tb4Lm8Zc1Vd6Hs3Jw5
"#;

const HARMLESS: &str = r#"
image: registry.example.com:5000/os@sha256:cae662172fd450bb0cd710a769079c05bfc5d8e35efa6576
pull docker://registry.example.com:5000/os:tag@sha256:cae662172fd450bb0cd710a769079c05
HTTP_PROXY=http://proxy.example.com:3128
curl https://a.example.com:8443/users/me@example.com
git clone ssh://git@git.example.com:22/a.git
{"url":"http://a:80","email":"me@example.com"}
After=getty@tty1.service
secret-name = vsphere-creds
PasswordAuthentication no
PermitRootLogin prohibit-password
HostKey /etc/ssh/ssh_host_ed25519_key
PASS_MAX_DAYS 90
password_min_length = 12
token: 3000
token_server = auth.example.com
tokenUrl: https://auth.example.com/oauth/token
proxy_pass http://127.0.0.1:8080;
passwd:     files sss systemd
core ALL=(ALL) NOPASSWD: ALL
auth required pam_faillock.so preauth deny=3
password    sufficient    pam_unix.so sha512 shadow try_first_pass use_authtok remember=5
password [success=1 default=ignore] pam_unix.so
-w /etc/passwd -p wa -k identity
-a always,exit -F arch=b64 -S open -F key=32bit-abi
key: node-role.kubernetes.io/master
key=access
server ntp.example.com iburst key 1
keyfile /etc/chrony.keys
gpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-a
global_auth_file = "/var/lib/kubelet/config.json"
tls_key = "/etc/pki/tls/private/a.key"
ExecStart=/usr/bin/podman pull --authfile=/var/lib/kubelet/config.json image
TOKEN=${TOKEN}
local name TLS_KEY TLS_CRT
token="$(oc get secret -n a node-token -o json)"
curl -H "Authorization: Bearer $TOKEN" https://a.example.com
curl -u "$USER:$PASSWORD" https://a.example.com
oc get secret pull-secret -n openshift-config
echo "Waiting for the token to be written"
# Set the password for the user before the first login
read -ra values <<<"$line"
mkdir -p /etc/a && ssh -p 2222 a
{"rotateToken":true,"port":1}
authorization:¶  mode: Webhook
- name: DB_PASSWORD¶  valueFrom: {}
ocp4-prod-master-01-dc2
OCP4-Prod-Master01-DC2a
ip link set enp94s0f0np0 master bond0 mtu 9000
console=ttyS0,115200n8 hugepagesz=1G systemd.cpu_affinity=0,1,52,53
Ciphers aes256-gcm@openssh.com,chacha20-poly1305@openssh.com
UUID=3f9a61c0-ca4a-4e5d-b280-ca4a47e1d6b3 /data xfs defaults
server lnxprd0042.corp.example.com iburst
podman run -u 1000:1000 quay.io/acme/agent:v2-3f9a61c
read -r a b <<< "eno1 eno2"
192.0.2.2 vault-token.example.com key1
Passwords expire after 90 days.
timeout 3600000ms 1048576k 86400s
imagePullSecrets:¶- name: login
podman run \¶  --authfile /etc/a \¶  -p 80:80 image
/dev/disk/by-id/wwn-0x5000c500a0b1c2d3
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIq7Rk2x9Tb4Lm8Zc1Vd6Hs3Jw5q7Rk2x9Tb4Lm8Zc1Vd6 core
-----BEGIN CERTIFICATE-----¶q7Rk2x9Tb4Lm8Zc1Vd6Hs3Jw5q7Rk2x9Tb4Lm8Zc1Vd6¶-----END CERTIFICATE-----
"#;

fn cases(list: &str) -> impl Iterator<Item = String> {
    list.lines().skip(1).map(|case| case.replace('¶', "\n"))
}

fn masked_lines(level: SecretMasking, text: &str) -> Vec<String> {
    ContentMask::from(level).mask_lines(text).collect()
}

fn file_mask(path: &str, mode: i64, text: &str) -> ContentMask {
    ContentMask::for_file(SecretMasking::Masked, &[FileOnNode { path, mode: Some(mode), bytes: text.as_bytes() }])
}

/// Returns `text` as it reaches a report: masked as a file, and again as a sentence.
fn reported(text: &str) -> String {
    masked_lines(SecretMasking::Masked, text)
        .iter()
        .map(|line| SecretMasking::Masked.mask_message(line))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn secrets_are_masked_however_they_are_written() {
    let login = base64::engine::general_purpose::STANDARD.encode("robot:CANARY7x-long");
    let texts = cases(LEAKS).map(|case| case.replace('§', "CANARY7x")).chain([format!("echo {login} > /tmp/a")]);
    let mut leaks = Vec::new();
    for text in texts {
        assert_eq!(masked_lines(SecretMasking::Shown, &text).join("\n"), text);
        let masked = masked_lines(SecretMasking::Masked, &text).join("\n");
        if masked.contains("CANARY") || masked.contains(&login) {
            leaks.push(masked);
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

#[test]
fn a_password_may_be_a_word_or_a_number() {
    for (line, expected) in [
        ("pin = 1234", "pin = <masked>"),
        ("password: letmein", "password: <masked>"),
        ("machine a login b password letmein", "machine a login b password <masked>"),
        ("redis-cli -p 6379 -a letmein ping", "redis-cli -p 6379 -a <masked> ping"),
        ("lftp -u me,letmein a.example.com", "lftp -u <masked> a.example.com"),
        ("vault login letmein", "vault login <masked>"),
        ("openssl passwd -stdin letmein", "openssl passwd -stdin <masked>"),
        ("CREATE USER a IDENTIFIED BY 'letmein'", "CREATE USER a IDENTIFIED BY '<masked>'"),
        ("openssl passwd -6 letmein", "openssl passwd -6 <masked>"),
        ("Create User a Identified By 'letmein'", "Create User a Identified By '<masked>'"),
        ("curl -sku me:letmein https://a.example", "curl -sku me:<masked> https://a.example"),
        ("command: [sshpass, -p, letmein]", "command: [sshpass, -p, <masked>"),
        ("echo letmein | sudo -S ls", "echo <masked> | sudo -S ls"),
        ("yes letmein | passwd core", "yes <masked> | passwd core"),
        ("send \"letmein\"", "send \"<masked>\""),
        ("cache_peer a.example parent 3128 0 login=me:letmein", "cache_peer a.example parent 3128 0 login=<masked>"),
        ("20 MD5 letmein", "20 MD5 <masked>"),
        ("unzip -P letmein a.zip", "unzip -P <masked> a.zip"),
        ("htpasswd -bB /etc/users me letmein", "htpasswd -bB /etc/users me <masked>"),
        ("createUser me SHA letmein", "createUser me SHA <masked>"),
        ("trapsink a.example.com letmein", "trapsink a.example.com <masked>"),
        ("tool --password 'let me in' -v", "tool --password '<masked>' -v"),
        ("a=http://me:CANARY@proxy.example.com token=CANARY", "a=http://me:<masked>@proxy.example.com token=<masked>"),
    ] {
        assert_eq!(reported(line), expected);
    }
}

#[test]
fn ordinary_lines_stay_readable() {
    let masked: Vec<String> =
        cases(HARMLESS).filter(|text| reported(text) != *text).map(|text| reported(&text)).collect();
    assert!(masked.is_empty(), "{}", masked.join("\n"));
}

#[test]
fn prose_keeps_its_words_and_loses_its_secrets() {
    for message in [
        "failed to get secret: not found",
        "invalid token: Unauthorized",
        "the content is secret; --show-secrets compares it",
        "the pull secret has no entry for the mirror a.example.com",
        "/etc/a/token: 12 bytes, in 50-secret.yaml:12",
    ] {
        assert_eq!(SecretMasking::Masked.mask_message(message), message);
    }
    for message in [
        "running tool --password CANARY1 failed",
        "first line\nrunning podman login -p CANARY1: exit 1",
        "bad password: CANARY1",
        "header Authorization: token CANARY1",
    ] {
        assert!(!SecretMasking::Masked.mask_message(message).contains("CANARY"), "{message}");
    }
}

#[test]
fn a_key_path_speaks_for_its_value() {
    for (key, value, is_secret) in [
        ("contents.httpHeaders[0:X-Art].value", "1234", true),
        ("contents.httpHeaders[0:X-Art].name", "X-Art", false),
        ("[Global] password", "letmein", true),
        ("[keyfile] path", "/etc/a", false),
        ("tolerations[0].key", "dedicated", false),
        ("luks[0].keyFile.source", "https://a.example.com/key", true),
        ("authentication.webhook.cacheTTL", "2m0s", false),
    ] {
        assert_eq!(ContentMask::from(SecretMasking::Masked).mask_setting(key, value) == MASK, is_secret, "{key}");
    }
}

#[test]
fn a_file_is_hidden_for_what_it_is() {
    let certificate = include_str!("../../../testdata/certificates/root-ca.pem");
    for (path, text, is_hidden) in [
        ("/etc/luks-keys/data", "correct horse battery", true),
        ("/etc/chrony/keys", "1 a", true),
        ("/etc/app/db-password", "let me in", true),
        ("/etc/app/password-prod.conf", "letmein\n", true),
        ("/root/.netrc", "a", true),
        ("/etc/app/a.json", r#"{"kty":"EC","d":"a"}"#, true),
        ("/etc/app/a.yaml", "kind: 'Secret'\n", true),
        ("/etc/app/a.yaml", "kind: SecretStore\n", false),
        ("/etc/app/a.json", r#"{"kty":"EC","x":"a"}"#, false),
        ("/etc/app/secrets/ca", certificate, false),
        ("/etc/pam.d/passwd", "password include system-auth\n", false),
        ("/etc/pam.d/password-auth", "auth required pam_env.so\n", false),
        ("/etc/NetworkManager/conf.d/20-keyfiles.conf", "[main]\nplugins=keyfile\n", false),
        ("/usr/local/bin/fetch-token", "#!/bin/sh\ntrue\n", false),
    ] {
        assert_eq!(file_mask(path, 0o644, text).hides_whole_file(), is_hidden, "{path}: {text}");
    }
}

#[test]
fn a_word_of_unknown_shape_is_masked_though_nothing_announces_it() {
    for word in [
        "garden2024",
        "hunter2",
        "Passw0rd",
        "s3cret",
        "6488654m",
        "Admin@123",
        "Welcome#1",
        "Xy7$k9!mQ2#p",
        "kXvQmLpRtzWq",
        "3f9a61c0-ca4a-4e5d-b280-ca4a47e1d6b3",
        "AB1CD-EF2GH-IJ3KL-MN4OP",
        "abcdef.0123456789abcdef",
    ] {
        assert_eq!(reported(&format!("agent join {word} now")), "agent join <masked> now");
    }
    assert_eq!(reported("get https://a.example.com/hook/kX9vQ2mLp7"), "get https://a.example.com/<masked>");
}

#[test]
fn a_private_file_shows_its_structure() {
    let keyfile = "/etc/NetworkManager/system-connections/a.nmconnection";
    for (path, mode, text, expected) in [
        (
            "/etc/a",
            0o600,
            "[db]\n# was tulip\nlogin = rose\nuse_tls = yes",
            "[db]\n# <masked>\nlogin = <masked>\nuse_tls = yes",
        ),
        ("/etc/a", 0o640, "db:\n  login: rose\n  more:\n  - tulip", "db:\n  login: <masked>\n  more:\n  - <masked>"),
        ("/etc/a", 600, "login rose\n192.0.2.1 tulip", "login <masked>\n<masked>"),
        ("/etc/a", 0o600, "a: |\n  rose tulip\nb: true", "a: |\n<masked>\nb: true"),
        ("/etc/a", 0o600, "A=\"rose\ntulip lily\"\nB=a \\\nrose tulip", "A=<masked>\n<masked>\nB=<masked>\n<masked>"),
        ("/etc/a", 0o644, "- value: rose\n  name: DB_PASSWORD", "- value: <masked>\n  name: DB_PASSWORD"),
        ("/etc/a", 0o644, "password: rose\n  tulip\nuser: a", "password: <masked>\n<masked>\nuser: a"),
        ("/etc/a", 0o644, "[vpn-secrets]\nlogin=rose\n[ipv4]\na=b", "[vpn-secrets]\nlogin=<masked>\n[ipv4]\na=b"),
        ("/etc/a", 0o700, "login rose", "login rose"),
        ("/etc/a", 0o644, "login rose", "login rose"),
        ("/etc/sudoers.d/a", 0o440, "core ALL=(ALL) ALL", "core ALL=(ALL) ALL"),
        (keyfile, 0o600, "[ipv4]\ndns=192.0.2.1\n[vpn]\nuser=rose", "[ipv4]\ndns=192.0.2.1\n[vpn]\nuser=<masked>"),
    ] {
        assert_eq!(file_mask(path, mode, text).mask_lines(text).collect::<Vec<_>>().join("\n"), expected);
    }
    assert!(file_mask("/etc/a", 0o600, "correct horse battery\n").hides_whole_file());
    let certificate = include_str!("../../../testdata/certificates/root-ca.pem");
    assert!(file_mask("/etc/a", 0o600, certificate).mask_lines(certificate).eq(certificate.lines()));
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_random_password_of_letters_and_digits_is_masked(
        password in "[a-zA-Z0-9]{8,24}|[a-z0-9]{8,16}|[A-Z0-9]{8,20}|[A-Z]?[a-z]{5,8}[0-9]{1,4}"
    ) {
        if password.contains(char::is_alphabetic) && password.contains(char::is_numeric) {
            prop_assert_eq!(reported(&format!("join {password}")), "join <masked>");
        }
    }

    #[test]
    fn any_mix_of_the_syntaxes_is_masked_without_a_panic(
        text in r#"(password|key|--token|-p|-u|login|curl|echo|value|name|data:|://|<<<|</|é|𝄞|[ "'\\=:@$%<>|,\[\]{}#\n1a]){0,14}"#
    ) {
        prop_assert_eq!(masked_lines(SecretMasking::Masked, &text).len(), text.lines().count());
        prop_assert_eq!(SecretMasking::Masked.mask_message(&text).is_empty(), text.is_empty());
    }
}
