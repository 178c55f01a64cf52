//! The SPIR-V grammar as rows of `enumeration!`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::{Result, joined, lines, read};

#[derive(Deserialize)]
pub struct Grammar {
    pub instructions: Vec<Definition>,
    #[serde(default)]
    operand_kinds: Vec<OperandKind>,
}

#[derive(Deserialize)]
struct OperandKind {
    category: String,
    kind: String,
    #[serde(default)]
    enumerants: Vec<Definition>,
}

/// An instruction or an enumerant: both have a name, a number and operands.
#[derive(Deserialize)]
pub struct Definition {
    #[serde(alias = "opname", alias = "enumerant")]
    pub name: String,
    #[serde(default)]
    pub class: String,
    /// The first of SPIR-V that has it with no extension, or `None`.
    version: Option<String>,
    #[serde(default)]
    extensions: Vec<String>,
    #[serde(alias = "opcode")]
    value: Value,
    #[serde(default)]
    aliases: Vec<String>,
    #[serde(default, alias = "parameters")]
    operands: Vec<Operand>,
}

#[derive(Deserialize)]
struct Operand {
    kind: String,
    quantifier: Option<String>,
}

impl Grammar {
    pub fn read(file: &Path) -> Result<Self> {
        Ok(serde_json::from_str(&read(file)?)?)
    }

    fn named(prefix: &Path, name: &str) -> Result<Self> {
        Self::read(&prefix.join(format!("include/spirv/unified1/{name}.grammar.json")))
    }

    /// The numbers of the extended instructions that lead to a source line.
    pub fn debug_info(prefix: &Path) -> Result<String> {
        const WANTED: [&str; 7] = [
            "COMPILATION_UNIT",
            "SOURCE",
            "SOURCE_CONTINUED",
            "LINE",
            "NO_LINE",
            "GLOBAL_VARIABLE",
            "DECLARE",
        ];
        let grammar = Self::named(prefix, "extinst.nonsemantic.shader.debuginfo.100")?;
        let rows = WANTED.iter().map(|name| {
            let own = format!("Debug{}", name.replace('_', ""));
            let found = grammar.instructions.iter().find(|it| it.name.eq_ignore_ascii_case(&own));
            Ok(format!(
                "    pub const {name}: u32 = {};\n",
                found.ok_or(format!("there is no {own}"))?.number()
            ))
        });
        Ok(format!("\npub mod debug_info {{\n{}}}\n", rows.collect::<Result<String>>()?))
    }

    /// The numbers of the instructions of `GLSL.std.450`.
    pub fn glsl(prefix: &Path) -> Result<String> {
        let instructions = Self::named(prefix, "extinst.glsl.std.450")?.instructions;
        let rows: String = instructions
            .iter()
            .map(|it| format!("    pub const {}: u32 = {};\n", it.name, it.number()))
            .collect();
        let names: String = instructions.iter().map(|it| format!("({0}, \"{0}\"), ", it.name)).collect();
        Ok(format!("\npub mod glsl {{\n{rows}    pub const NAMES: &[(u32, &str)] = &[{names}];\n}}\n"))
    }

    /// The name under which the table has this capability.
    pub fn capability(&self, name: &str) -> Option<&str> {
        let known = self.definitions("Capability");
        let found = known.iter().find(|it| it.name == name || it.aliases.iter().any(|alias| alias == name));
        found.map(|it| it.name.as_str())
    }

    pub fn table(&self, validator: &Path) -> Result<String> {
        let built_in = Self::named(&validator.join("spirv-headers"), "spirv.core")?;
        let of_category = |category: &str| {
            let kinds = self.operand_kinds.iter().filter(|kind| kind.category == category);
            kinds.map(|kind| kind.kind.clone()).collect::<Vec<_>>()
        };
        let (values, masks) = (of_category("ValueEnum"), of_category("BitEnum"));

        let mut text = String::from("use crate::grammar::{enumeration, kinds};\n\n");
        text += &format!("kinds! {{\n    values: Op, {};\n", joined(values.clone()));
        text += &format!("    masks: {};\n}}\n", joined(masks.clone()));
        for kind in std::iter::once("Op").chain(values.iter().chain(&masks).map(String::as_str)) {
            let known = built_in.by_number(kind);
            let rows = self
                .by_number(kind)
                .into_iter()
                .map(|(number, it)| it.row(kind, known.contains_key(&number)));
            text += &format!("\nenumeration!({kind} {{\n{}}});\n", lines(rows));
        }

        let header = read(&validator.join("generated/core_tables_header.inc"))?;
        let names = header.lines().filter_map(|line| line.trim().strip_prefix("kSPV_")?.strip_suffix(','));
        let rows = lines(names.map(|name| format!("\"SPV_{name}\"")));
        Ok(text + &format!("\npub const BUILT_IN_VALIDATOR_EXTENSIONS: &[&str] = &[\n{rows}];\n"))
    }

    /// Each capability that an extension brings, with the minor version from which it needs none.
    pub fn capability_extensions(&self) -> String {
        let rows = self.by_number("Capability").into_values().filter_map(|it| {
            let standard = ["SPV_KHR_", "SPV_EXT_", ""]
                .iter()
                .find_map(|start| it.extensions.iter().find(|it| it.starts_with(start)))?;
            let minor = it.version.as_ref().and_then(|it| it.strip_prefix("1.")?.parse::<u8>().ok());
            Some(format!("(Capability::{}, {minor:?}, {standard:?})", it.name))
        });
        format!(
            "\npub const CAPABILITY_EXTENSIONS: &[(Capability, Option<u8>, &str)] = &[\n{}];\n",
            lines(rows)
        )
    }

    fn by_number(&self, kind: &str) -> BTreeMap<u32, &Definition> {
        self.definitions(kind).iter().map(|it| (it.number(), it)).collect()
    }

    fn definitions(&self, kind: &str) -> &[Definition] {
        if kind == "Op" {
            return &self.instructions;
        }
        self.operand_kinds.iter().find(|it| it.kind == kind).map_or(&[], |it| &it.enumerants)
    }
}

impl Definition {
    pub fn number(&self) -> u32 {
        let hex = || u32::from_str_radix(self.value.as_str()?.strip_prefix("0x")?, 16).ok();
        let decimal = self.value.as_u64().and_then(|number| number.try_into().ok());
        decimal.or_else(hex).unwrap_or_else(|| panic!("{} has no number", self.name))
    }

    fn row(&self, kind: &str, is_known_to_validator: bool) -> String {
        let mut row = format!("{} = {}", self.identifier(kind), self.number());
        if !self.operands.is_empty() {
            let kinds: Vec<_> = self.operands.iter().map(Operand::kind).collect();
            row += &format!(" ({})", kinds.join(" "));
        }
        let repeats = self.operands.last().is_some_and(|last| last.quantifier.as_deref() == Some("*"));
        let flags: Vec<_> = [repeats.then_some("REPEATS"), (!is_known_to_validator).then_some("NEWER")]
            .into_iter()
            .flatten()
            .collect();
        if !flags.is_empty() {
            row += &format!(" [{}]", flags.join(" "));
        }
        row
    }

    fn identifier(&self, kind: &str) -> String {
        let name = if kind == "Op" { &self.name["Op".len()..] } else { &self.name };
        if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name.into() }
    }
}

impl Operand {
    fn kind(&self) -> &str {
        match self.kind.as_str() {
            "IdResultType" => "Type",
            "IdResult" => "Result",
            "IdRef" | "PairIdRefIdRef" => "Id",
            "IdScope" => "ScopeId",
            "IdMemorySemantics" => "SemanticsId",
            "LiteralString" => "Text",
            "LiteralInteger" | "LiteralExtInstInteger" => "Word",
            "LiteralSpecConstantOpInteger" => "Op",
            // How wide these are depends on a type, and no rule needs the ids among them.
            "LiteralContextDependentNumber" | "PairLiteralIntegerIdRef" | "PairIdRefLiteralInteger" => "Rest",
            // No rule reads one, and it is always last.
            "LiteralFloat" => "Rest",
            enumeration => enumeration,
        }
    }
}
