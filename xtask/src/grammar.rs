//! The SPIR-V grammar as rows of `enumeration!`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::{Result, joined, lines, read};

#[derive(Deserialize)]
pub struct Grammar {
    instructions: Vec<Definition>,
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
struct Definition {
    #[serde(alias = "opname", alias = "enumerant")]
    name: String,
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
    pub fn read(prefix: &Path) -> Result<Self> {
        Self::named(prefix, "spirv.core")
    }

    fn named(prefix: &Path, name: &str) -> Result<Self> {
        Ok(serde_json::from_str(&read(&prefix.join(format!("include/spirv/unified1/{name}.grammar.json")))?)?)
    }

    /// The numbers of the extended instructions that lead to a source line.
    pub fn debug_info(prefix: &Path) -> Result<String> {
        const WANTED: [&str; 6] =
            ["SOURCE", "SOURCE_CONTINUED", "LINE", "NO_LINE", "GLOBAL_VARIABLE", "DECLARE"];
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
        Ok(format!("\npub mod glsl {{\n{rows}}}\n"))
    }

    /// The name under which the table has this capability.
    pub fn capability(&self, name: &str) -> Option<&str> {
        let known = self.definitions("Capability");
        let found = known.iter().find(|it| it.name == name || it.aliases.iter().any(|alias| alias == name));
        found.map(|it| it.name.as_str())
    }

    pub fn table(&self, validator: &Path) -> Result<String> {
        let built_in = Self::read(&validator.join("spirv-headers"))?;
        let of_category = |category: &str| {
            let kinds = self.operand_kinds.iter().filter(|kind| kind.category == category);
            kinds.map(|kind| kind.kind.clone()).collect::<Vec<_>>()
        };
        let (values, masks) = (of_category("ValueEnum"), of_category("BitEnum"));

        let mut text = String::from("use crate::spirv::grammar::{enumeration, kinds};\n\n");
        text += &format!("kinds! {{\n    values: Op, {};\n", joined(values.clone()));
        text += &format!("    masks: {};\n}}\n", joined(masks.clone()));
        for kind in std::iter::once("Op").chain(values.iter().chain(&masks).map(String::as_str)) {
            let known: BTreeSet<u32> = built_in.definitions(kind).iter().map(Definition::number).collect();
            let by_number: BTreeMap<_, _> =
                self.definitions(kind).iter().map(|it| (it.number(), it)).collect();
            let rows = by_number.iter().map(|(number, it)| it.row(kind, !known.contains(number)));
            text += &format!("\nenumeration!({kind} {{\n{}}});\n", lines(rows));
        }

        let header = read(&validator.join("generated/core_tables_header.inc"))?;
        let names = header.lines().filter_map(|line| line.trim().strip_prefix("kSPV_")?.strip_suffix(','));
        let rows = lines(names.map(|name| format!("\"SPV_{name}\"")));
        Ok(text + &format!("\npub const BUILT_IN_VALIDATOR_EXTENSIONS: &[&str] = &[\n{rows}];\n"))
    }

    fn definitions(&self, kind: &str) -> &[Definition] {
        if kind == "Op" {
            return &self.instructions;
        }
        self.operand_kinds.iter().find(|it| it.kind == kind).map_or(&[], |it| &it.enumerants)
    }
}

impl Definition {
    fn number(&self) -> u32 {
        let hex = || u32::from_str_radix(self.value.as_str()?.strip_prefix("0x")?, 16).ok();
        let decimal = self.value.as_u64().and_then(|number| number.try_into().ok());
        decimal.or_else(hex).unwrap_or_else(|| panic!("{} has no number", self.name))
    }

    fn row(&self, kind: &str, newer: bool) -> String {
        let name = if kind == "Op" { &self.name["Op".len()..] } else { &self.name };
        let underscore = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        let mut row = format!("{underscore}{name} = {}", self.number());
        if !self.operands.is_empty() {
            let kinds: Vec<_> = self.operands.iter().map(Operand::kind).collect();
            row += &format!(" ({})", kinds.join(" "));
        }
        let repeats = self.operands.last().is_some_and(|last| last.quantifier.as_deref() == Some("*"));
        let flags: Vec<_> =
            [repeats.then_some("REPEATS"), newer.then_some("NEWER")].into_iter().flatten().collect();
        if !flags.is_empty() {
            row += &format!(" [{}]", flags.join(" "));
        }
        row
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
            "LiteralInteger" | "LiteralFloat" | "LiteralExtInstInteger" => "Word",
            "LiteralSpecConstantOpInteger" => "Op",
            // How wide these are depends on a type, and no rule needs the ids among them.
            "LiteralContextDependentNumber" | "PairLiteralIntegerIdRef" | "PairIdRefLiteralInteger" => "Rest",
            enumeration => enumeration,
        }
    }
}
