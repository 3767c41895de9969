//! Tests of the template language, the layers, and rendering again.

use proptest::prelude::*;

use super::failure::TemplateErrorKind;
use super::*;
use crate::content::resource;
use crate::model::ignition::IgnitionConfig;
use crate::model::release::Release;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::payload::templates::TemplateFiles;
use crate::render::renderer::Renderer;
use crate::testing::{seeded, tree};

const SPEC: &str = "
networkType: OVNKubernetes
rootCAData: YQpiCg==
images: {pod: example.com/pod}
network: {mtuMigration: {machine: {to: 0}}}
infra:
  status:
    apiServerInternalURI: https://[fd00::1]
    platformStatus: {type: BareMetal, baremetal: {ingressIPs: [a, b]}}";

fn sample_data(release: &str) -> TemplateData {
    TemplateData::new(&tree(SPEC), &[], Release::named(release), None, Renderer::Bootstrap)
}

fn run_template(text: &str) -> Result<String, TemplateError> {
    language::run(&language::parse(text)?, &mut data::TemplateDataReader::new(&sample_data("4.18")), &mut (1 << 20))
}

fn templates(files: &[(&str, &str)]) -> OperatorTemplates {
    OperatorTemplates::new(&TemplateFiles::new(
        "t",
        files.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect(),
    ))
}

fn paths_and_texts(rendering: &RenderedTemplates, index: usize) -> Vec<String> {
    let files = IgnitionConfig::from_spec(&rendering.configs[index].spec).files();
    files.map(|file| format!("{}={}", file.path(), resource::decode_file_text(file).unwrap())).collect()
}

#[test]
fn the_language_is_gos() {
    for (template, text) in [
        ("a \n{{- 1 -}} \n b {{-2}}", "a1b -2"),
        ("{{`{{ .X }}`}} {{\"}}\\t\"}}{{/* }} */}}", "{{ .X }} }}\t"),
        ("{{ .RootCAData | toString | indent 2 }}", "  a\n  b\n  "),
        ("{{ .Images.pod }} {{ .Images.other }}", "example.com/pod <no value>"),
        ("{{ if .Proxy }}a{{ else if eq .NetworkType \"x\" \"OVNKubernetes\" }}b{{ else }}c{{ end }}", "b"),
        ("{{ if and .Proxy .Proxy.NoProxy }}a{{ end }}{{ or \"\" 3 .Proxy.NoProxy }}", "3"),
        ("{{ if .Network.MTUMigration.Machine.To }}present{{ end }}{{ if 0 }}zero{{ end }}", "present"),
        ("{{ range $i, $v := onPremPlatformIngressIPs . }}{{ if gt $i 0 }},{{ end }}{{ $v }}{{ . }}{{ end }}", "aa,bb"),
        ("{{ range onPremPlatformAPIServerInternalIPs . }}a{{ else }}none{{ end }}", "none"),
        ("{{ index (onPremPlatformIngressIPs $) 1 }}{{ len (.Infra).Status.PlatformStatus.Type }}", "b9"),
        ("{{ urlHost .Infra.Status.APIServerInternalURL }} {{ urlPort \"http://u:p@h:81/x:1\" }}", "fd00::1 81"),
        ("{{ if false }}{{ .Unknown }}{{ end }}", ""),
    ] {
        assert_eq!(run_template(template).as_deref(), Ok(text), "{template}");
    }
}

#[test]
fn a_failure_has_its_line_and_its_blame() {
    for (template, blame, cause) in [
        ("{{ with .Proxy }}{{ end }}", TemplateErrorKind::UnsupportedTemplate, "\"with\""),
        ("{{ if false }}{{ printf \"\" }}{{ end }}", TemplateErrorKind::UnsupportedTemplate, "\"printf\""),
        ("{{ $x := 1 }}", TemplateErrorKind::UnsupportedTemplate, "assignment"),
        ("{{ if false }}{{ cloudConfigFlag . }}{{ end }}", TemplateErrorKind::MissingInput, "4.18 has no function"),
        ("{{ if true }}\n\n", TemplateErrorKind::UnsupportedTemplate, "no end"),
        ("{{ end }}", TemplateErrorKind::UnsupportedTemplate, "closes nothing"),
        ("{{ 010 }}", TemplateErrorKind::UnsupportedTemplate, "\"010\""),
        ("{{ .networkType }}", TemplateErrorKind::MissingInput, "unknown"),
        ("{{ .Proxy.NoProxy }}", TemplateErrorKind::InvalidData, "proxy is not set"),
        ("{{ index (onPremPlatformIngressIPs .) 2 }}", TemplateErrorKind::InvalidData, "entry 2"),
        ("{{ .PullSecret }}", TemplateErrorKind::MissingInput, "pull secret"),
    ] {
        let failure = run_template(&format!("{{{{`\n`}}}}\n{template}")).unwrap_err();
        assert!(failure.origin.line == 3 && failure.kind == blame && failure.cause.contains(cause), "{failure:?}");
    }
}

#[test]
fn bombs_pass_a_limit() {
    let range = "{{ range onPremPlatformIngressIPs $ }}";
    for template in [
        "{{ if true }}".repeat(10_000),
        format!("{{{{ {}1 }}}}", "(".repeat(10_000)),
        format!("{{{{ 1 {} }}}}", "| not ".repeat(10_000)),
        format!("{{{{ if false }}}}{}", "{{ else if false }}".repeat(10_000)),
        range.repeat(60) + &"{{ end }}".repeat(60),
        "{{ indent 9000000000000 \"\" }}".to_owned(),
        format!("{{{{ \"\\n\\n\" {} }}}}", "| indent 99999 ".repeat(99)),
    ] {
        assert!(run_template(&template).unwrap_err().cause.contains("over the limit of"), "{template:.60}");
    }
}

#[test]
fn later_layers_override_delete_or_leave() {
    let tree = templates(&[
        ("common/_base/files/a", "{path: /a, contents: {inline: base}}"),
        ("common/_base/files/b", "{path: /b, contents: {inline: base}}"),
        ("common/_base/files/c", "{path: /c, contents: {inline: base}}"),
        ("common/baremetal/files/a", "{path: /a, contents: {inline: platform}}"),
        ("common/on-prem/files/b", ""),
        ("common/on-prem/files/c", "{{ if .Proxy }}x{{ end }}\n"),
        ("common/aws/files/a", "{{ not a template"),
        ("worker/00-worker/_base/files/deep/a", "{path: /a, contents: {inline: role}}"),
        ("worker/01-worker-kubelet/_base/units/2", "{name: k.service, dropins: [{name: 2.conf}]}"),
        ("worker/01-worker-kubelet/_base/units/1", "{name: k.service, enabled: true}"),
    ]);
    let rendering = tree.render(&sample_data("4.18"), None).unwrap();
    assert_eq!(paths_and_texts(&rendering, 0), ["/a=role", "/c=base"]);
    assert!(paths_and_texts(&rendering, 1).is_empty());
    let units = rendering.configs[1].spec.at("config.systemd.units").to_json();
    assert_eq!(units, r#"[{"dropins":[{"name":"2.conf"}],"enabled":true,"name":"k.service"}]"#);
    assert_eq!(tree.render(&sample_data("4.7"), None).unwrap_err().kind, TemplateErrorKind::MissingInput);
}

#[test]
fn only_the_readers_of_a_changed_field_run_again() {
    let tree = templates(&[
        ("worker/00-worker/_base/files/a", "{path: /a, contents: {inline: x{{ eq .NetworkType \"Kuryr\" }} }}"),
        ("worker/00-worker/_base/files/b", "{path: /b, contents: {inline: x{{ isOpenShiftManagedDefaultLB . }} }}"),
    ]);
    let mut data = sample_data("4.18");
    let route = "infra.status.platformStatus.baremetal.loadBalancer.type";
    let base = tree.render(&data, Some("worker")).unwrap();
    assert_eq!(
        base.reads_for_target(&ConfigTarget::Path("/a".into())),
        TemplateReads::from([("networkType".into(), ["Kuryr".into()].into())])
    );
    assert!(base.reads()[route].contains("UserManaged"));
    data.tree.set_at(route, "UserManaged");
    let next = base.render_again(&data).unwrap();
    assert_eq!(paths_and_texts(&next, 0), ["/a=xfalse", "/b=xfalse"]);
    let first =
        |rendering: &RenderedTemplates| rendering.configs[0].spec.at("config.storage.files").items()[0].address();
    assert_eq!(first(&base), first(&next));
}

#[test]
fn old_releases_have_single_addresses_and_cloud_providers_of_their_own() {
    let text = "{{ cloudProvider . }} {{ cloudConfigFlag . }} {{ onPremPlatformIngressIP . }} {{ onPremPlatformKeepalivedEnableUnicast . }}";
    let mut data = sample_data("4.8");
    data.tree.set_at("infra.status.platformStatus", tree("{type: VSphere, vsphere: {ingressIP: one}}"));
    data.tree.set("cloudProviderConfig", JsonTree::from("x"));
    let given = language::run(&language::parse(text).unwrap(), &mut data::TemplateDataReader::new(&data), &mut 999);
    assert_eq!(given.unwrap(), "vsphere --cloud-config=/etc/kubernetes/cloud.conf one no");
}

const WORD: &str = r#"(if|else|end|range|and|or|not|eq|ne|gt|len|index|indent|join|toString|urlHost|urlPort|cloudProvider|onPremPlatformIngressIPs|\.|\$|\$v|:=|,|\(|\)|\||\.Proxy|\.Images\.pod|\.RootCAData|-?[0-3]|"a"|`é`|"|`|-|/\*|\*/|é)"#;

fn arbitrary_template() -> impl Strategy<Value = String> {
    let action = prop::collection::vec(WORD, 0..5).prop_map(|words| format!("{{{{ {} }}}}", words.join(" ")));
    let piece = prop_oneof![4 => action, 1 => "\\{\\{ (if 1|range \\$v := onPremPlatformIngressIPs \\$|else|end) -?\\}\\}", 1 => "[{}\\-é \n]{0,4}", 1 => WORD];
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(2048))]

    #[test]
    fn any_text_runs_or_fails_on_one_of_its_lines(text in arbitrary_template()) {
        match run_template(&text) {
            Ok(output) => prop_assert!(text.contains("{{") || output == text),
            Err(failure) => prop_assert!((1..=text.matches('\n').count() + 1).contains(&(failure.origin.line as usize))),
        }
    }
}
