//! Finding classes and methods.

use std::fs;

use tc_frontend::jvm::ClassPath;
use tc_ir::Code;

use crate::{JAVA, class_bytes, classes, jar, link};

const SAMPLE: &str = "frontend/Sample.class";

/// `Sample`, with its method `scale` under another name of five letters.
fn renamed(name: &str) -> Vec<u8> {
    let mut bytes = class_bytes("frontend/Sample");
    let at = bytes.windows(5).position(|window| window == b"scale").unwrap();
    bytes[at..at + 5].copy_from_slice(name.as_bytes());
    bytes
}

fn first_kernel(mut classes: ClassPath) -> String {
    classes.kernels("frontend.Sample").unwrap().remove(0).name
}

#[test]
fn the_first_entry_that_has_a_class_wins() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("b.jar"), jar(&[(SAMPLE, &renamed("fromB"))])).unwrap();
    fs::write(path("a.JAR"), jar(&[(SAMPLE, &renamed("fromA"))])).unwrap();
    fs::write(path("0.txt"), "no jar").unwrap();
    let real = format!("{JAVA}/classes").into();
    let found =
        |entries: &[_]| first_kernel(ClassPath::new(std::env::join_paths(entries).unwrap()));
    assert_eq!(found(&[path("absent"), path("b.jar"), path("a.JAR")]), "fromB");
    assert_eq!(found(&[folder.path().into(), path("*")]), "fromA");
    assert_eq!(found(&[real, path("0.txt")]), "scale");
}

#[test]
fn only_a_multi_release_jar_has_versions() {
    let folder = tempfile::tempdir().unwrap();
    for (manifest, expected) in
        [("Multi-Release: true\r\n", "for21"), ("Main-Class: A\r\n", "plain")]
    {
        let path = folder.path().join("app.jar");
        let files = jar(&[
            ("META-INF/MANIFEST.MF", manifest.as_bytes()),
            (&format!("META-INF/versions/21/{SAMPLE}"), &renamed("for21")),
            (SAMPLE, &renamed("plain")),
            (&format!("META-INF/versions/9/{SAMPLE}"), &renamed("for09")),
        ]);
        fs::write(&path, files).unwrap();
        assert_eq!(first_kernel(ClassPath::new(path)), expected);
    }
}

#[test]
fn a_class_file_finds_its_neighbours() {
    let path = format!("{JAVA}/classes/{SAMPLE}");
    let (mut classes, name) = ClassPath::of_class_file(path.as_ref()).unwrap();
    assert_eq!(name, "frontend/Sample");
    link(&mut classes, &name, "guarded").unwrap();
}

#[test]
fn native_arrays_need_no_api_but_other_classes_are_needed() {
    let mut classes = ClassPath::default();
    let name = classes.add_class(class_bytes("frontend/Sample")).unwrap();
    link(&mut classes, &name, "scale").unwrap();
    let error = link(&mut classes, &name, "guarded").err().unwrap();
    assert_eq!(error.message, "class `frontend.Sample$Point` is not on the class path");
    assert_eq!((error.code, &*error.frames[0].method), (Code::ClassNotFound, "Sample.guarded"));
}

#[test]
fn a_nested_class_has_three_spellings() {
    for name in ["frontend.Sample.Inner", "frontend.Sample$Inner", "frontend/Sample$Inner"] {
        assert_eq!(classes().kernels(name).unwrap()[0].declaration, "shift(Sample$Point by)");
    }
}

#[test]
fn kernels_are_listed_as_declared() {
    let kernels = classes().kernels("frontend.Sample").unwrap();
    let listed: Vec<_> =
        kernels.iter().map(|k| (&*k.declaration, k.is_overloaded)).take(3).collect();
    let scale = "scale(FloatArray values, float factor)";
    assert_eq!(listed, [(scale, false), ("fill(int[] a)", true), ("fill(float[] a)", true)]);
    let others = classes().kernels("frontend.Refused").unwrap();
    assert!(
        !others.iter().any(|kernel| ["result", "collection", "outside"].contains(&&*kernel.name))
    );
}

#[test]
fn a_wrong_name_gets_the_near_ones() {
    for (class, method, code, hint) in [
        ("frontend.Smaple", "scale", Code::ClassNotFound, "did you mean `frontend.Sample`?"),
        ("Sample", "scale", Code::ClassNotFound, "`frontend.Sample`"),
        ("frontend/Sample.class", "scale", Code::ClassNotFound, "`frontend.Sample`"),
        ("../classes/frontend/Sample", "scale", Code::ClassNotFound, "`frontend.Sample`"),
        ("frontend.Sample", "Scael", Code::MemberNotFound, "did you mean `scale`?"),
        ("frontend.Sample", "fill([J)V", Code::MemberNotFound, "`fill([F)V` or `fill([I)V`"),
        ("frontend.Sample", "fill", Code::AmbiguousMethod, "'fill([I)V', 'fill([F)V'"),
    ] {
        let error = classes().kernel(class, method).err().unwrap();
        assert!(error.code == code && error.hint().contains(hint), "{class} {method}: {error}");
    }
    let floats = link(&mut classes(), "frontend.Sample", "fill([F)V").unwrap().to_string();
    assert!(floats.contains("f32"), "{floats}");
    let error = ClassPath::new("absent.jar").kernel("A", "f").err().unwrap();
    assert_eq!(error.code, Code::UnreadableFile);
}

#[test]
fn a_class_path_inside_the_package_is_explained() {
    let mut inside = ClassPath::new(format!("{}/classes/frontend", crate::JAVA));
    for class in ["Sample", "frontend.Sample"] {
        let error = inside.kernel(class, "scale").err().unwrap();
        assert!(error.hint().contains("has `frontend/Sample.class` at its top"), "{error}");
    }
}
