//! Runs every `.tcir` file under `tests/files`. docs/passes.md describes the directives.

use std::fs;
use std::path::{Path, PathBuf};

use tc_interp::{Argument, Settings};
use tc_ir::{Compilation, Element, Function, Module, Options, ParamKind, Scalar};
use tc_passes::opt;

type Outcome<T = ()> = Result<T, String>;

#[test]
fn every_file_holds() {
    let mut paths = Vec::new();
    find_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"), &mut paths);
    for pass in opt::ALL {
        let is_its = |path: &PathBuf| path.parent().unwrap().ends_with(pass.name);
        assert!(paths.iter().any(is_its), "`{}` has no file tests", pass.name);
    }
    let failures: Vec<String> = paths
        .iter()
        .filter_map(|path| {
            let failure = test(&fs::read_to_string(path).unwrap()).err()?;
            Some(format!("{}: {failure}", path.display()))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn each_directive_can_fail() {
    let body =
        "; passes: fold\nfunc f(%x: i32) -> i32 {\nb0:\n  %y = imul.i32 2, %x\n  return %y\n}";
    assert_eq!(test(&format!("; check: imul.i32 %x, 2\n; run: f(2) == 4\n{body}")), Ok(()));
    for directive in [
        "check: iadd",
        "check: return\n; check: imul",
        "check-not: imul",
        "count: 2 imul",
        "unchanged:",
        "run: f(2) == 5",
        "run: f(2) == TC-E5001",
        "chek: imul",
        "nothing is asserted",
    ] {
        assert!(test(&format!("; {directive}\n{body}")).is_err(), "{directive}");
    }
}

fn find_files(folder: &Path, paths: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            find_files(&path, paths);
        } else if path.extension().is_some_and(|it| it == "tcir") {
            paths.push(path);
        }
    }
}

fn test(text: &str) -> Outcome {
    let directives: Vec<(&str, &str)> = text
        .lines()
        .filter_map(|line| line.strip_prefix("; ")?.split_once(':'))
        .filter(|(word, _)| word.chars().all(|c| c.is_ascii_lowercase() || c == '-'))
        .map(|(word, rest)| (word, rest.trim()))
        .collect();
    let words = |wanted| {
        let lines = directives.iter().filter(move |(word, _)| *word == wanted);
        lines.flat_map(|(_, rest)| rest.split(", "))
    };
    let before = tc_ir::parse(text, "test").map_err(|error| error.to_string())?;
    tc_ir::verify_module(&before).map_err(|error| error.to_string())?;
    let mut after = before.clone();
    let mut compilation = Compilation::new(options(words("options"))?);
    for name in words("passes") {
        if name == tc_passes::INLINE {
            tc_passes::inline_calls(&mut after, &mut compilation).map_err(|it| it.to_string())?;
        } else {
            after.functions.iter_mut().try_for_each(|func| apply(name, func, &mut compilation))?;
        }
    }
    check(&directives, &before, &after).map_err(|failure| format!("{failure}\n{after}"))
}

fn options<'a>(words: impl Iterator<Item = &'a str>) -> Outcome<Options> {
    let mut options = Options::default();
    for word in words {
        match (word, word.strip_prefix("no ")) {
            ("strict-fp", _) => options.strict_fp = true,
            ("unchecked", _) => options.checked = false,
            ("O0", _) => options.optimize = false,
            (_, Some(pass)) => options.disabled_passes.push(pass.to_owned()),
            _ => return Err(format!("unknown option `{word}`")),
        }
    }
    Ok(options)
}

fn apply(name: &str, func: &mut Function, compilation: &mut Compilation) -> Outcome {
    if name == "optimize" {
        tc_passes::optimize(func, compilation);
    } else if let Some(size) = name.strip_prefix("checks in groups of ") {
        opt::remove_checks_in_group(func, [size.parse().unwrap(), 1, 1], compilation);
    } else {
        let pass = opt::ALL.iter().find(|pass| pass.name == name);
        pass.ok_or(format!("unknown pass `{name}`"))?.run(func, compilation);
    }
    Ok(())
}

fn check(directives: &[(&str, &str)], before: &Module, after: &Module) -> Outcome {
    let printed = after.to_string();
    let (mut rest, mut assertions) = (printed.as_str(), 0);
    for &(word, text) in directives {
        let holds = match word {
            "passes" | "options" => continue,
            "check" => rest.split_once(text).map(|(_, later)| rest = later).is_some(),
            "check-not" => !printed.contains(text),
            "count" => {
                let (count, text) = text.split_once(' ').ok_or("`count` needs a number")?;
                count.parse() == Ok(printed.matches(text).count())
            }
            "unchanged" => printed == before.to_string(),
            "run" => {
                run(before, text)
                    .map_err(|got| format!("`{text}` gave {got} before the passes"))?;
                run(after, text).map_err(|got| format!("`{text}` gave {got} after the passes"))?;
                true
            }
            _ => return Err(format!("unknown directive `{word}`")),
        };
        if !holds {
            return Err(format!("`{word}: {text}` does not hold"));
        }
        assertions += 1;
    }
    if assertions == 0 { Err("nothing is asserted".to_owned()) } else { Ok(()) }
}

/// Holds `name(arguments) == results`, where the results are each lane and then each array.
fn run(module: &Module, line: &str) -> Outcome {
    let (call, expected) = line.split_once(") == ").ok_or("no `==`")?;
    let (name, arguments) = call.split_once('(').ok_or("no arguments")?;
    let func = module.function(name).ok_or("no such function")?;
    let (mut buffers, mut elements) = (Vec::new(), Vec::new());
    let arguments: Vec<Argument> = std::iter::zip(arguments.split(", "), argument_types(func))
        .map(|(text, ty)| {
            if let Some(earlier) = text.strip_prefix('@') {
                return Argument::Buffer(earlier.parse().unwrap());
            }
            let Some((element, numbers)) = text.split_once('[') else {
                return Argument::Scalar(read(ty, text));
            };
            let element = Element::ALL.into_iter().find(|it| it.name() == element).unwrap();
            let bytes =
                |it| read(element.ty().scalar, it).to_le_bytes().into_iter().take(element.bytes());
            buffers
                .push(numbers.trim_end_matches(']').split_whitespace().flat_map(bytes).collect());
            elements.push(element);
            Argument::Buffer(buffers.len() - 1)
        })
        .collect();
    let settings = Settings { step_limit: Some(100_000), ..Settings::default() };
    let got = match tc_interp::call(module, name, &arguments, &mut buffers, settings) {
        Ok(lanes) => {
            let types = func.results.iter().flat_map(|ty| vec![ty.scalar; ty.lanes.into()]);
            let results = types.zip(lanes).map(|(ty, bits)| show(ty, bits));
            let arrays =
                elements.into_iter().zip(&buffers).map(|(it, bytes)| show_array(it, bytes));
            results.chain(arrays).collect::<Vec<_>>().join(", ")
        }
        Err(error) => error.code.id().to_owned(),
    };
    if got == expected { Ok(()) } else { Err(got) }
}

fn argument_types(func: &Function) -> Vec<Scalar> {
    let Some(signature) = &func.signature else {
        let types = func.params().iter().map(|&param| func.ty(param));
        return types.flat_map(|ty| vec![ty.scalar; ty.lanes.into()]).collect();
    };
    let first = |kind: ParamKind| kind.types().next().map(|ty| ty.scalar);
    signature.params.iter().filter_map(|param| first(param.kind)).collect()
}

fn read(ty: Scalar, text: &str) -> u64 {
    match ty {
        Scalar::Bool => text.parse::<bool>().unwrap().into(),
        Scalar::F32 => text.parse::<f32>().unwrap().to_bits().into(),
        Scalar::F64 => text.parse::<f64>().unwrap().to_bits(),
        _ => text.parse::<i64>().unwrap() as u64,
    }
}

fn show(ty: Scalar, bits: u64) -> String {
    match ty {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        _ => ty.signed(bits).to_string(),
    }
}

fn show_array(element: Element, bytes: &[u8]) -> String {
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let numbers = bytes.chunks(element.bytes()).map(|it| show(element.ty().scalar, bits(it)));
    format!("[{}]", numbers.collect::<Vec<_>>().join(" "))
}
