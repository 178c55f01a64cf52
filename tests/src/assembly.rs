//! SPIR-V assembly without the ceremony.
//!
//! Statements end at `;` or at a line's end, and are sorted into their sections. Those of no
//! other section are the body of `%main`. Beside plain instructions there are
//! - `cap A B` and `ext SPV_A`;
//! - `mode LocalSize 8 8 1`, which replaces the stage's default of that kind; `no modes` and `no shader` drop those defaults;
//! - `raw Name operands`, for an instruction that is newer than the assembler, in the binary's order;
//! - `%v = var Class type, Decoration 1, ...`;
//! - `%s = struct type type, Block, 0: Offset 0, ...`, and decorations after any other result.
//!
//! A type or constant is declared by using its name: `%uint`, `%half`, `%v3float`, `%arr8_uint`,
//! `%rt_uint`, `%ptr_Input_float`, `%uint_7`, `%int_n1`, `%true`, `%null_v2int`.

use std::collections::BTreeSet;

use spirv::{HEADER_WORDS, Kind, Module, Op};
use spvguard_check::validator::Library;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capability,
    Extension,
    Import,
    MemoryModel,
    EntryPoint,
    Mode,
    Source,
    Name,
    Annotation,
    Declaration,
    Body,
    Function,
}

/// For each execution model: what it needs, its default modes, and its last instruction.
fn stage_defaults(model: &str) -> (&'static str, &'static [&'static str], &'static str) {
    const MESH: &str = "cap MeshShadingEXT; ext SPV_EXT_mesh_shader";
    const NV_MESH: &str = "cap MeshShadingNV; ext SPV_NV_mesh_shader";
    const MESH_MODES: &[&str] =
        &["LocalSize 1 1 1", "OutputVertices 3", "OutputPrimitivesEXT 1", "OutputTrianglesEXT"];
    match model {
        "Graph" => ("cap GraphARM TensorsARM VulkanMemoryModel; ext SPV_ARM_graph SPV_ARM_tensors", &[], ""),
        "Vertex" => ("", &[], "OpReturn"),
        "Fragment" => ("", &["OriginUpperLeft"], "OpReturn"),
        "GLCompute" => ("", &["LocalSize 1 1 1"], "OpReturn"),
        "Geometry" => (
            "cap Geometry",
            &["Triangles", "OutputTriangleStrip", "OutputVertices 3", "Invocations 1"],
            "OpReturn",
        ),
        "TessellationControl" => ("cap Tessellation", &["OutputVertices 3"], "OpReturn"),
        "TessellationEvaluation" => {
            ("cap Tessellation", &["Triangles", "SpacingEqual", "VertexOrderCw"], "OpReturn")
        }
        "TaskEXT" => (MESH, &["LocalSize 1 1 1"], "OpEmitMeshTasksEXT %uint_1 %uint_1 %uint_1"),
        "MeshEXT" => (MESH, MESH_MODES, "OpReturn"),
        "TaskNV" => (NV_MESH, &["LocalSize 1 1 1"], "OpReturn"),
        "MeshNV" => (NV_MESH, MESH_MODES, "OpReturn"),
        _ => ("cap RayTracingKHR; ext SPV_KHR_ray_tracing", &[], "OpReturn"),
    }
}

/// A SPIR-V 1.5 module with one entry point, `main`. A `Graph` brings its own.
pub fn shader(model: &str, text: &str) -> Vec<u8> {
    shader_of_version((1, 5), model, text)
}

pub fn compute(text: &str) -> Vec<u8> {
    shader("GLCompute", text)
}

pub fn shader_of_version(version: (u8, u8), model: &str, text: &str) -> Vec<u8> {
    let (needs, modes, last) = stage_defaults(model);
    let mut module = Builder { lists_all_variables: version >= (1, 4), ..Builder::default() };
    module
        .defined
        .extend(text.split([';', '\n']).filter_map(|it| Some(it.split_once(" = ")?.0.trim().to_owned())));
    let shader = if text.contains("no shader") { "" } else { "cap Shader" };
    module.add_all(&format!("{shader}; {needs}; %main_type = OpTypeFunction %void; {text}"));
    let is_replaced = |mode: &str| {
        text.contains("no modes") || text.contains(&format!("mode {}", mode.split(' ').next().unwrap()))
    };
    modes.iter().filter(|mode| !is_replaced(mode)).for_each(|mode| module.add(&format!("mode {mode}")));
    if !text.contains("OpMemoryModel") {
        module.add("OpMemoryModel Logical GLSL450");
    }
    if model == "Graph" {
        return module.assemble(version);
    }
    if !text.contains("OpEmitMeshTasksEXT") {
        module.add(last);
    }
    let entry = format!("OpEntryPoint {model} %main \"main\" {}", module.interface.join(" "));
    module.lines.insert(0, (Section::EntryPoint, entry));
    module
        .lines
        .insert(0, (Section::Body, "%main = OpFunction %void None %main_type\n%start = OpLabel".into()));
    module.lines.push((Section::Body, "OpFunctionEnd".into()));
    module.assemble(version)
}

/// Plain assembly.
pub fn assemble(text: &str, (major, minor): (u8, u8)) -> Vec<u8> {
    let binary =
        Library::built_in().assemble(text, "spv1.6").unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut words = binary[..HEADER_WORDS].to_vec();
    words[1] = u32::from_be_bytes([0, major, minor, 0]);
    for instruction in Module::read(&binary).instructions {
        let (op, operands) = match (instruction.op, instruction.words) {
            (Op::GroupDecorate, [mark, operands @ ..]) if mark & RAW == RAW => (mark & !RAW, operands),
            (op, operands) => (op.0, operands),
        };
        words.extend([&[(operands.len() as u32 + 1) << 16 | op], operands].concat());
    }
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

/// Marks an `OpGroupDecorate`, which takes any number of ids, as standing in for another opcode.
const RAW: u32 = 0xfeed_0000;

fn number(kind: Kind, name: &str) -> u32 {
    (0..1 << 16)
        .find(|it| kind.definition(*it).is_some_and(|known| known.name == name))
        .unwrap_or_else(|| panic!("no {name}"))
}

/// The two readings of a text with `{faulty|correct}` in it.
pub fn twins(text: &str) -> [String; 2] {
    [0, 1].map(|side| {
        let parts = text.split(['{', '}']).enumerate();
        parts
            .map(|(index, part)| if index % 2 == 0 { part } else { part.split('|').nth(side).unwrap() })
            .collect()
    })
}

#[derive(Default)]
struct Builder {
    lines: Vec<(Section, String)>,
    defined: BTreeSet<String>,
    interface: Vec<String>,
    lists_all_variables: bool,
    is_in_function: bool,
}

impl Builder {
    fn assemble(mut self, version: (u8, u8)) -> Vec<u8> {
        self.lines.sort_by_key(|line| line.0);
        assemble(&self.lines.into_iter().map(|line| line.1 + "\n").collect::<String>(), version)
    }

    fn add_all(&mut self, text: &str) {
        text.split([';', '\n'])
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .for_each(|statement| self.add(statement));
    }

    fn add(&mut self, statement: &str) {
        let (statement, decorations) = statement.split_once(", ").unwrap_or((statement, ""));
        let words: Vec<_> = statement.split_whitespace().collect();
        match words[..] {
            ["cap", ref names @ ..] => names
                .iter()
                .for_each(|name| self.push(format!("OpCapability !{}", number(Kind::Capability, name)))),
            ["no", "modes" | "shader"] => {}
            ["ext", ref names @ ..] => {
                names.iter().for_each(|name| self.push(format!("OpExtension \"{name}\"")))
            }
            ["raw", name, ref operands @ ..] => {
                self.push(format!(
                    "OpGroupDecorate !{} {} ; Op{name}",
                    RAW | number(Kind::Op, name),
                    operands.join(" ")
                ));
            }
            ["mode", ref mode @ ..] => {
                let suffix = if statement.contains('%') { "Id" } else { "" };
                self.push(format!("OpExecutionMode{suffix} %main {}", mode.join(" ")));
            }
            [id, "=", "var", class, holds, ref initializer @ ..] => {
                if class != "Function" && (self.lists_all_variables || ["Input", "Output"].contains(&class)) {
                    self.interface.push(id.into());
                }
                self.push(format!(
                    "{id} = OpVariable %ptr_{class}_{holds} {class} {}",
                    initializer.join(" ")
                ));
            }
            [id, "=", "struct", ref members @ ..] => {
                self.push(format!("{id} = OpTypeStruct %{}", members.join(" %")))
            }
            _ => self.push(statement.into()),
        }
        for decoration in decorations.split(", ").filter(|it| !it.trim().is_empty()) {
            self.push(match decoration.split_once(": ") {
                Some((member, decoration)) => format!("OpMemberDecorate {} {member} {decoration}", words[0]),
                None => format!("OpDecorate {} {decoration}", words[0]),
            });
        }
    }

    fn push(&mut self, instruction: String) {
        for name in instruction.split_whitespace().filter(|word| word.starts_with('%')) {
            if let Some(definition) = derive(&name[1..]).filter(|_| self.defined.insert(name.into())) {
                let is_in_function = std::mem::take(&mut self.is_in_function);
                self.push(format!("{name} = {definition}"));
                self.is_in_function = is_in_function;
            }
        }
        let op = instruction
            .split_whitespace()
            .find(|word| word.starts_with("Op") && *word != "OpGroupDecorate")
            .unwrap_or_default();
        self.is_in_function |= op == "OpFunction";
        let section = if self.is_in_function { Section::Function } else { section_of(op, &instruction) };
        self.is_in_function &= op != "OpFunctionEnd";
        self.lines.push((section, instruction));
    }
}

fn section_of(op: &str, instruction: &str) -> Section {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| op.starts_with(prefix));
    match op {
        "OpCapability" => Section::Capability,
        "OpExtension" => Section::Extension,
        "OpExtInstImport" => Section::Import,
        "OpMemoryModel" => Section::MemoryModel,
        "OpEntryPoint" => Section::EntryPoint,
        "OpString" | "OpSource" => Section::Source,
        "OpName" | "OpMemberName" => Section::Name,
        "OpVariable" if !instruction.contains(" Function") => Section::Declaration,
        _ if starts(&["OpExtInst"]) && instruction.contains(" Debug") => Section::Declaration,
        _ if starts(&["OpExecutionMode"]) => Section::Mode,
        _ if starts(&["OpDecorat", "OpMemberDecorate"]) => Section::Annotation,
        _ if instruction.starts_with("OpGroupDecorate %") => Section::Annotation,
        _ if starts(&["OpType", "OpConstant", "OpSpecConstant", "OpUntypedVariable", "OpGraphConstant"]) => {
            Section::Declaration
        }
        _ => Section::Body,
    }
}

fn derive(name: &str) -> Option<String> {
    let counted =
        |prefix: &str| name.strip_prefix(prefix)?.split_once('_').filter(|it| it.0.parse::<u64>().is_ok());
    if let Some((class, pointee)) = name.strip_prefix("ptr_").and_then(|rest| rest.split_once('_')) {
        Some(format!("OpTypePointer {class} %{pointee}"))
    } else if let Some((length, element)) = counted("arr") {
        Some(format!("OpTypeArray %{element} %uint_{length}"))
    } else if let Some(element) = name.strip_prefix("rt_") {
        Some(format!("OpTypeRuntimeArray %{element}"))
    } else if let Some(of) = name.strip_prefix("null_") {
        Some(format!("OpConstantNull %{of}"))
    } else if let Some((of, value)) = name.split_once('_') {
        scalar(of).map(|_| format!("OpConstant %{of} {}", value.replace('n', "-")))
    } else if let [b'v', count @ b'2'..=b'4', ..] = name.as_bytes() {
        scalar(&name[2..]).map(|_| format!("OpTypeVector %{} {}", &name[2..], *count as char))
    } else {
        scalar(name)
    }
}

fn scalar(name: &str) -> Option<String> {
    let integer = |prefix, signed| {
        let width = name.strip_prefix(prefix).filter(|it| ["", "8", "16", "64"].contains(it))?;
        Some(format!("OpTypeInt {} {signed}", if width.is_empty() { "32" } else { width }))
    };
    let fixed = match name {
        "void" => "OpTypeVoid",
        "bool" => "OpTypeBool",
        "true" => "OpConstantTrue %bool",
        "false" => "OpConstantFalse %bool",
        "half" => "OpTypeFloat 16",
        "float" => "OpTypeFloat 32",
        "double" => "OpTypeFloat 64",
        _ => return integer("uint", 0).or(integer("int", 1)),
    };
    Some(fixed.into())
}
