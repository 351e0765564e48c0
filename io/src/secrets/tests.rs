//! Every secret here is a fake. Those of a known shape are put together as the test runs, so that this file has none.

use std::fs;

use tempfile::TempDir;

use super::*;

const RANDOM: &str = "q7Zk2Vx9Lm4Tb8Rw1Nc6Hs3Jd5Fg0YpAe7Uo2Ki9";

/// A user with these files, in whose `project` the secrets have been looked for.
fn user(files: &[(&str, &str)], variables: &[(&str, &str)]) -> (Secrets, TempDir) {
    let home = TempDir::new().unwrap();
    for (path, text) in files {
        let path = home.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let variables = variables.iter().map(|(name, value)| (name.into(), value.into()));
    let secrets = Secrets::default().for_tools(variables.chain([("HOME".into(), home.path().into())]));
    secrets.look_around(&home.path().join("project"));
    (secrets, home)
}

fn masked(secrets: &Secrets, text: &str) -> String {
    secrets.mask(text).replace(Secrets::MASK, "█")
}

fn private_key(separator: &str) -> String {
    let line = format!("{RANDOM}/{}+", &RANDOM[..22]);
    let edge = |word| format!("-----{word} RSA PRIVATE KEY-----");
    [&edge("BEGIN"), &line, &line.to_lowercase(), "c2hvcnQgbGFzdA==", &edge("END")].join(separator)
}

#[test]
fn keys_are_masked_whole_and_placeholders_are_not() {
    let secrets = Secrets::new(vec!["sk-12345678".into(), "sk-12345678-long".into(), "ollama".into()], Vec::new());
    assert_eq!(masked(&secrets, "sk-12345678-long, sk-12345678, ollama"), "█, █, ollama");
    assert_eq!(secrets.mask_start("键 sk-123"), ("键 ".into(), "sk-123"));
    assert_eq!(secrets.mask_start("键 done"), ("键 done".into(), ""));
}

#[test]
fn a_dotenv_file_keeps_its_names_and_ordinary_values() {
    let lines = [
        ("DB_PASSWORD=Tr0ub4dor&3", "DB_PASSWORD=█"),
        ("export API_KEY = \"two words 42\" # mine", "export API_KEY = \"█\" # mine"),
        ("# OLD_TOKEN='a1b2c3d4e5'", "# OLD_TOKEN='█'"),
        ("SMTP_PASS=sunshine # weak", "SMTP_PASS=█ # weak"),
        ("A_TOKEN=b2c3d4e5f6\t# after a tab", "A_TOKEN=█\t# after a tab"),
        ("B_TOKEN=`c3d4e5f6a7`", "B_TOKEN=`█`"),
        ("DATABASE_URL=postgres://app:pa55@db:5432/app", "DATABASE_URL=postgres://app:█@db:5432/app"),
        ("FEED=https://feed.test/?page=1&token=abc123def", "FEED=https://feed.test/?page=1&token=█"),
        ("MAILER=9f8e7d6c5b4a39281706", "MAILER=█"),
        ("LICENCE=Purple-Monkey-Dishwasher", "LICENCE=█"),
        ("SECRET_KEY='k%s2$(x#7-%(q!m'", "SECRET_KEY='█'"),
        ("SIGNING_KEY=\"first-line-1\nsecond-line-2\"", "SIGNING_KEY=\"█\n█\""),
    ];
    let ordinary = "NODE_ENV=development\nPORT=3000\nAPI_URL=https://api.acme.test/v1\nBUCKET=acme-prod-uploads\n\
        APP_NAME=\"My App\"\nSTRIPE_KEY=your-key-here\nPOSTGRES_PASSWORD=postgres\nTOKEN=\nSECRET=${OTHER}\n\
        KEY_FILE=./certs/dev.pem\nAUTH_ENABLED=true\nMAX_TOKENS=4096\nTOKEN_TTL=3600000\nPASS=$(pass show db)\nTZ=America/Los_Angeles\n";
    for ending in ["\n", "\r\n", "\r"] {
        let file = (lines.map(|(line, _)| line).join("\n") + "\n" + ordinary).replace('\n', ending);
        let (secrets, _home) = user(&[("project/.env", &format!("\u{feff}{file}"))], &[]);
        let expected = lines.map(|(_, line)| line).join("\n") + "\n" + ordinary;
        assert_eq!(masked(&secrets, &file), expected.replace('\n', ending));
        assert_eq!(masked(&secrets, "login Tr0ub4dor&3 in the sunshine"), "login █ in the sunshine");
    }
}

#[test]
fn dotenv_files_are_found_in_packages_and_as_they_appear_but_templates_are_not_secret() {
    let files = [("project/apps/web/.env.local", "TOKEN=web-4711-x"), ("project/.env.example", "TOKEN=demo-4711-x")];
    let (secrets, home) = user(&files, &[]);
    fs::write(home.path().join("project/apps/prod.env"), "TOKEN=new-4711-x").unwrap();
    fs::remove_file(home.path().join(files[0].0)).unwrap();
    secrets.look_around(&home.path().join("project"));
    assert_eq!(masked(&secrets, "web-4711-x demo-4711-x new-4711-x"), "█ demo-4711-x █");
}

#[test]
fn a_dotenv_file_is_found_in_a_hidden_folder_and_behind_many_others() {
    let names: Vec<_> = (0..600).map(|number| format!("project/packages/{number}/index.js")).collect();
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "")).collect();
    files.push(("project/.devcontainer/.env", "TOKEN=hidden-4711-x"));
    files.push(("project/packages/7/test/.env", "TOKEN=deep-4711-x"));
    assert_eq!(masked(&user(&files, &[]).0, "hidden-4711-x deep-4711-x"), "█ █");
}

#[test]
fn a_header_is_secret_unless_it_only_labels_the_request() {
    for (name, value) in [("Helicone-Auth", "letmein"), ("X-Gate", "Token open-sesame"), ("X-Gate", RANDOM)] {
        assert!(is_secret_header(name, value), "{name}");
    }
    for (name, value) in [("X-Team", "engineering"), ("X-Portkey-Provider", "perplexity"), ("OpenAI-Project", RANDOM)] {
        assert!(!is_secret_header(name, value), "{name}");
    }
}

#[test]
fn variables_are_masked_by_their_names() {
    let secret =
        [("GITHUB_TOKEN", "made-up-0001"), ("PGPASSWORD", "hunter2"), ("AWS_SECRET_ACCESS_KEY", "/k3J9x2Lq8Zp1Vb7")];
    let ordinary = [
        ("SSH_AUTH_SOCK", "/run/agent.1234"),
        ("PWD", "/work/a1b2c3d4e5f6"),
        ("GIT_AUTHOR_NAME", "Ada Lovelace"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("COMMIT", "9f8e7d6c5b4a39281706"),
        ("OLLAMA_API_KEY", "none"),
    ];
    let (secrets, _home) =
        user(&[], &[&secret[..], &ordinary, &[("HTTPS_PROXY", "http://me:pr0xy@proxy:80")]].concat());
    for (name, value) in secret {
        assert_eq!(masked(&secrets, &format!("{name}={value}")), format!("{name}=█"));
    }
    for line in ordinary.map(|(name, value)| format!("{name}={value}")) {
        assert_eq!(masked(&secrets, &line), line);
    }
    assert_eq!(masked(&secrets, "http://me:pr0xy@proxy:80"), "http://me:█@proxy:80");
}

#[test]
fn the_settings_of_package_managers_lose_only_their_secrets() {
    for (path, text) in [
        (".npmrc", "registry=https://packages.test/\n//packages.test/:_authToken=█\nalways-auth=true"),
        ("project/.yarnrc.yml", "npmRegistries:\n  //packages.test:\n    npmAuthToken: \"█\""),
        (".config/pip/pip.conf", "[global]\nindex-url = https://me:█@packages.test/simple"),
        (".m2/settings.xml", "<server><username>builder-01</username><password>█</password></server>"),
        (".gradle/gradle.properties", "org.gradle.jvmargs=-Xmx2048m\nrepoPassword=█"),
        (".nuget/NuGet/NuGet.Config", "<add key=\"ClearTextPassword\" value=\"█\" />"),
        (".bunfig.toml", "registry = { url = \"https://packages.test\", token = \"█\" }"),
        (".composer/auth.json", "{\"http-basic\":{\"packages.test\":{\"username\":\"me\",\"password\":\"█\"}}}"),
        ("project/.mcp.json", "{\"db\": {\"command\": \"serve\", \"env\": {\"API_KEY\": \"█\"}}}"),
        ("project/lib/.git/config", "[remote \"origin\"]\n\turl = https://me:█@git.test/a"),
        ("project/build/.env", "TOKEN=█"),
        ("project/.netrc", "machine packages.test login builder-01 password █"),
        ("project/.git/config", "[http]\n\textraheader = AUTHORIZATION: basic █"),
    ] {
        let file = text.replace('█', "made-up-7");
        let (secrets, _home) = user(&[(path, &file)], &[]);
        assert_eq!(masked(&secrets, &file).replace("AUTHORIZATION: █", "AUTHORIZATION: basic █"), text);
    }
}

#[test]
fn tokens_and_passwords_in_urls_are_known_by_their_shape() {
    let (secrets, _home) = user(&[], &[]);
    for opening in ["ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk_live_", "xoxb-", "AIza", "npm_", "hf_"] {
        assert_eq!(masked(&secrets, &format!("key = \"{opening}{RANDOM}\";")), "key = \"█\";");
    }
    assert_eq!(masked(&secrets, &format!("AKIA{}", RANDOM[..16].to_uppercase())), "█");
    assert_eq!(masked(&secrets, &format!("https://ci:{RANDOM}@git.test/a.git")), "https://ci:█@git.test/a.git");
    let unit = format!("Environment=\"MISTRAL_API_KEY={RANDOM}\"\nexport CI_TOKEN='{RANDOM}'");
    assert_eq!(masked(&secrets, &unit), "Environment=\"MISTRAL_API_KEY=█\"\nexport CI_TOKEN='█'");
    for ordinary in [
        "API_KEY=settings.DEFAULT_SERVICE_API_KEY CI_TOKEN=${{ secrets.CI_TOKEN }} A_SECRET=readSecretFromVault()",
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "npm_config_registry_and_a_very_long_variable_name_indeed",
        "class=\"sk-estimator-doc-link-with-a-rather-long-name\"",
        "postgres://user:password@localhost:5432/db https://ci:${DEPLOY_TOKEN}@git.test http://localhost:3000/@scope",
        "mysql://app:#{encoded_password}@localhost/app",
        &format!("task-{RANDOM}"),
    ] {
        assert_eq!(masked(&secrets, ordinary), ordinary);
    }
}

#[test]
fn a_private_key_loses_its_body_and_keeps_its_lines() {
    let (secrets, home) = user(&[], &[]);
    for separator in ["\n", "\r\n", "\\n", "\n+", "\n    ", "\\n\" +\n  \""] {
        let edge = |word| format!("-----{word} RSA PRIVATE KEY-----");
        let expected = [&edge("BEGIN"), "█", "█", "█", &edge("END")].join(separator);
        assert_eq!(masked(&secrets, &private_key(separator)), expected, "{separator:?}");
    }
    let certificate = private_key("\n").replace("RSA PRIVATE KEY", "CERTIFICATE");
    assert_eq!(masked(&secrets, &certificate), certificate);

    let file = home.path().join("key.txt");
    fs::write(&file, private_key("\n")).unwrap();
    assert_eq!(secrets.lines_of(&file).mask(private_key("\n").lines().nth(2).unwrap()), Secrets::MASK);
    fs::rename(&file, file.with_extension("pem")).unwrap();
    secrets.look_at(&file.with_extension("pem"));
    assert_eq!(
        masked(&secrets, private_key("\n").split_once('\n').unwrap().1),
        "█\n█\n█\n-----END RSA PRIVATE KEY-----"
    );
}

#[test]
fn a_stream_is_masked_alike_wherever_it_is_split() {
    let (secrets, _home) = user(&[("project/.env", "PASS=sunshine\nTOKEN=abcabc12abcabc")], &[]);
    let text = format!("键 PASS=sunshine abcabc12abcabc ghp_{RANDOM} x://a:{RANDOM}@b\n{}\nName: ", private_key("\n"));
    // A split after the very first character of a shape is left to the masking of the whole result.
    let is_tested = |&split: &usize| text.is_char_boundary(split) && !text[..split].ends_with(['g', ':']);
    for split in (0..text.len()).filter(is_tested) {
        let (first, held) = secrets.mask_start(&text[..split]);
        let rest = [held, &text[split..]].concat();
        let (second, held) = secrets.mask_start(&rest);
        assert_eq!(([first, second].concat(), held), (secrets.mask(&text).into_owned(), ""), "{split}");
    }
}

#[test]
fn fuzzed_text_keeps_its_lines_when_it_is_masked() {
    let (secrets, _home) = user(&[("project/.env", "PASS=sünshine\nTOKEN=abcabc12abcabc")], &[]);
    let samples = [&*private_key("\n"), &format!("PASS=sünshine 压 ghp_{RANDOM} x://a:{RANDOM}@b")];
    crystal_fuzz::text(&samples, move |text| {
        assert!(text.ends_with(secrets.mask_start(text).1));
        assert_eq!(secrets.mask(text).lines().count(), text.lines().count());
    });
}

#[test]
fn fuzzed_files_of_secrets_give_only_values_that_they_hold() {
    let samples = [
        "export A_TOKEN=\"b\\\"压\" # c\r\n#PASS: 'd'\nURL=x://e:f@g",
        "<add key=\"Password\" value=\"a\" /><password>b</password>\nextraheader = Authorization: Bearer c",
        "machine a login b password c\n{\"token\": \"d\"}",
    ];
    crystal_fuzz::text(&samples, |text| {
        let all = assignments::of_dotenv(text).chain(assignments::of_settings(text)).chain(assignments::of_netrc(text));
        for assignments::Assignment { name, value, lead } in all {
            assert!(lead.starts_with(name) && text.contains(&format!("{lead}{value}")));
        }
    });
}
