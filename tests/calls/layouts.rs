//! Where the model puts each member, against the C compiler.

use std::process::Command;

use spvguard_calls::model::structures::ALL;
use spvguard_tests::machine;
use spvguard_tests::shell::Said;

#[test]
fn every_structure_lies_as_the_headers_have_it() {
    let (Some(stack), Some(compiler)) = (machine::current_stack(), machine::program("cc")) else { return };
    let mut source = String::from("#include <stddef.h>\n");
    source
        .extend(["core", "android", "ohos", "screen"].map(|it| format!("#include <vulkan/vulkan_{it}.h>\n")));
    // The headers may be a few releases behind the registry.
    let headers = machine::files_in(&stack.join("include/vulkan"))
        .into_iter()
        .filter(|it| it.extension().unwrap() == "h");
    let headers: String = headers.flat_map(std::fs::read_to_string).collect();
    let declared = Vec::from_iter(ALL.iter().filter(|it| headers.contains(&format!("}} {};", it.name))));
    assert!(ALL.len() > 100 && declared.len() + 10 > ALL.len(), "{} of {}", declared.len(), ALL.len());
    for definition in declared {
        let (name, layout) = (definition.name, definition.layout());
        source += &format!("_Static_assert(sizeof({name}) == {}, \"\");\n", layout.size);
        for (member, offset) in definition.members.iter().zip(&layout.offsets) {
            source += &format!("_Static_assert(offsetof({name}, {}) == {offset}, \"\");\n", member.name);
        }
    }
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    Said::by(
        Command::new(compiler).args(["-fsyntax-only", "-I"]).arg(stack.join("include")).arg(file.path()),
    )
    .expect(0, &[]);
}
