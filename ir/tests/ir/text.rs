use tc_ir::parse;

#[test]
fn the_manual_s_example_prints_as_written() {
    let example = include_str!("../../../docs/ir.md").split("```\n").nth(1).unwrap();
    assert_eq!(parse(example, "ir.md").unwrap().to_string(), example);
}
