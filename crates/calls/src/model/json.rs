//! A structure in Fossilize's JSON: members without their `p`, handles in hexadecimal, and `pNext` as a flat list.
//!
//! We write more than Fossilize does, which its reader passes over: every count, every type, and the structures
//! that it does not know. What is missing reads as 0 or as absent.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::structures::{VkMutableDescriptorTypeListEXT, VkRect2D, VkSamplerYcbcrConversionCreateInfo};
use super::{Chained, DEEPEST, Definition, Element, Length, Malformed, Member, Shape, Structure, Value};
use crate::Code;

const RENAMED: [(&str, &str); 3] = [
    ("pVertexBindingDescriptions", "bindings"),
    ("pVertexAttributeDescriptions", "attributes"),
    ("pDynamicStates", "dynamicState"),
];

fn key(member: &Member) -> String {
    let renamed = RENAMED.iter().find(|it| it.0 == member.name).map(|it| it.1.into());
    renamed.unwrap_or_else(|| {
        match member.name.strip_prefix('p').filter(|it| it.starts_with(char::is_uppercase)) {
            Some(rest) => rest[..1].to_lowercase() + &rest[1..],
            None => member.name.into(),
        }
    })
}

impl Structure {
    pub fn to_json(&self) -> Json {
        let members = self.definition.members.iter().zip(&self.values).filter(|it| *it.1 != Value::Absent);
        let mut object: Map<_, _> =
            members.map(|(member, value)| (key(member), write(member.shape, value))).collect();
        object.extend(self.definition.structure_type.map(|kind| ("sType".into(), kind.into())));
        let chain = self.chain.iter().map(|chained| match chained {
            Chained::Known(known) => known.to_json(),
            Chained::Unknown(kind) => json!({"sType": kind, "unknown": true}),
        });
        object.extend((!self.chain.is_empty()).then(|| ("pNext".into(), chain.collect())));
        to_special_form(self.definition, object.into())
    }

    pub fn from_json(definition: &'static Definition, json: &Json) -> Result<Self, Malformed> {
        read_structure(definition, json, 0)
    }

    /// Reads a structure whose JSON states its `sType`.
    pub fn from_typed_json(json: &Json) -> Result<Self, Malformed> {
        let definition = type_of(json).and_then(Definition::of_type);
        Self::from_json(definition.ok_or_else(|| Malformed::new("its sType is not one that we know"))?, json)
    }
}

/// Fossilize spells three structures in a way of its own.
fn to_special_form(definition: &Definition, mut json: Json) -> Json {
    if *definition == VkRect2D {
        let (offset, extent) = (&json["offset"], &json["extent"]);
        json =
            json!({"x": offset["x"], "y": offset["y"], "width": extent["width"], "height": extent["height"]});
    } else if *definition == VkMutableDescriptorTypeListEXT && json["descriptorTypes"].is_array() {
        json = json["descriptorTypes"].take();
    } else if *definition == VkSamplerYcbcrConversionCreateInfo && json["components"].is_object() {
        json["components"] = ["r", "g", "b", "a"].map(|it| json["components"][it].clone()).into();
    }
    json
}

fn from_special_form(definition: &Definition, json: &Json) -> Option<Json> {
    if *definition == VkRect2D {
        Some(json!({"offset": json, "extent": json}))
    } else if *definition == VkMutableDescriptorTypeListEXT && json.is_array() {
        Some(json!({"descriptorTypes": json}))
    } else if *definition == VkSamplerYcbcrConversionCreateInfo {
        let ([r, g, b, a], mut json) = (json["components"].as_array()?.first_chunk()?, json.clone());
        json["components"] = json!({"r": r, "g": g, "b": b, "a": a});
        Some(json)
    } else {
        None
    }
}

fn write(shape: Shape, value: &Value) -> Json {
    let element = match shape {
        Shape::Inline(element)
        | Shape::Array(element, _)
        | Shape::Pointer(element)
        | Shape::List(element, _) => element,
        _ => Element::U64,
    };
    match (value, element) {
        (Value::Absent, _) => Json::Null,
        (Value::Number(handle), Element::Handle(_)) => format!("{handle:016x}").into(),
        (Value::Number(bits), Element::Float) => match f32::from_bits(*bits as u32) {
            float if float.is_finite() => f64::from(float).into(),
            _ => format!("{bits:#x}").into(),
        },
        (Value::Number(number), Element::I32) => (*number as i32).into(),
        (Value::Number(number), _) => (*number).into(),
        (Value::Text(text), _) => text.as_str().into(),
        (Value::Bytes(bytes), _) => BASE64_STANDARD.encode(bytes).into(),
        (Value::Code(code), _) => json!(code),
        (Value::List(items), _) => items.iter().map(|item| write(shape, item)).collect(),
        (Value::Structure(structure), _) => structure.to_json(),
    }
}

fn type_of(json: &Json) -> Option<i32> {
    json["sType"].as_i64().map(|it| it as i32)
}

fn read_structure(definition: &'static Definition, json: &Json, depth: u32) -> Result<Structure, Malformed> {
    let special = from_special_form(definition, json);
    let json = special.as_ref().unwrap_or(json);
    if !json.is_object() || depth >= DEEPEST - 1 {
        return Err(Malformed::new(format!("a {} is no object, or lies too deep", definition.name)));
    }
    let wrong =
        |member: &Member| Malformed::new(format!("{}::{} has a wrong value", definition.name, member.name));
    let mut values = Vec::with_capacity(definition.members.len());
    for member in definition.members {
        values.push(match &json[key(member)] {
            Json::Null => Value::Absent,
            given => read_member(member.shape, given, depth)?.ok_or_else(|| wrong(member))?,
        });
    }
    for (place, member) in definition.members.iter().enumerate() {
        settle_length(member.shape, place, &mut values).ok_or_else(|| wrong(member))?;
    }
    for (member, value) in definition.members.iter().zip(&mut values) {
        if *value == Value::Absent && super::packed::is_bare(definition, member.shape) {
            *value = Value::Number(0);
        }
    }
    let entries = json["pNext"].as_array().filter(|_| definition.structure_type.is_some());
    let chain = entries.into_iter().flatten().map(|entry| {
        let kind = type_of(entry).ok_or_else(|| Malformed::new("a structure in pNext has no sType"))?;
        Ok(match Definition::of_type(kind).filter(|_| entry["unknown"] != true) {
            Some(known) => {
                Chained::Known(Structure { chain: Vec::new(), ..read_structure(known, entry, depth + 1)? })
            }
            None => Chained::Unknown(kind),
        })
    });
    Ok(Structure { definition, chain: chain.collect::<Result<_, _>>()?, values })
}

/// Gives a count that is missing the length of its list, and an empty list to a count of 0. `None` where the two differ.
fn settle_length(shape: Shape, place: usize, values: &mut [Value]) -> Option<()> {
    let (length, empty) = match shape {
        Shape::List(_, length) => (length, Value::List(Vec::new())),
        Shape::Bytes(size) => (Length::Count(size), Value::Bytes(Vec::new())),
        _ => return Some(()),
    };
    let given = match &values[place] {
        Value::List(items) => Some(items.len() as u64),
        Value::Bytes(bytes) => Some(bytes.len() as u64),
        _ => None,
    };
    if let Length::Count(count) = length
        && values[count] == Value::Absent
    {
        values[count] = Value::Number(given.unwrap_or(0));
    }
    let wanted = length.get(|at| values[at].number().unwrap_or(0));
    if given.is_none() && wanted == 0 {
        values[place] = empty;
    }
    given
        .is_none_or(|given| given == wanted || given < wanted && matches!(shape, Shape::Bytes(_)))
        .then_some(())
}

/// `None` for a value of the wrong kind.
fn read_member(shape: Shape, json: &Json, depth: u32) -> Result<Option<Value>, Malformed> {
    let list = |element, items: Option<&Vec<Json>>| {
        let Some(items) = items else { return Ok(None) };
        let items: Result<Option<_>, _> = items.iter().map(|it| read_element(element, it, depth)).collect();
        Ok(items?.map(Value::List))
    };
    match shape {
        Shape::Inline(element) | Shape::Pointer(element) => read_element(element, json, depth),
        Shape::Union(union, _) => read_element(Element::Struct(union), json, depth),
        Shape::Array(element, length) => list(element, json.as_array().filter(|it| it.len() == length)),
        Shape::List(element, _) => list(element, json.as_array()),
        Shape::Text => Ok(json.as_str().map(|text| Value::Text(text.into()))),
        Shape::Bytes(_) => Ok(json.as_str().and_then(|it| BASE64_STANDARD.decode(it).ok()).map(Value::Bytes)),
        Shape::Code(_) => Ok(Code::deserialize(json).ok().map(Value::Code)),
        Shape::Opaque => Ok(Some(Value::Absent)),
    }
}

fn read_element(element: Element, json: &Json, depth: u32) -> Result<Option<Value>, Malformed> {
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
    let integer =
        || json.as_u64().or(json.as_i64().map(i64::cast_unsigned)).or(json.as_bool().map(u64::from));
    let number = match element {
        Element::Struct(definition) => {
            return read_structure(definition, json, depth + 1).map(|it| Some(Value::Structure(it)));
        }
        Element::Handle(_) => json.as_str().and_then(hexadecimal),
        Element::Float => match json.as_str() {
            Some(bits) => bits.strip_prefix("0x").and_then(hexadecimal).map(|it| u64::from(it as u32)),
            None => json.as_f64().map(|float| (float as f32).to_bits().into()),
        },
        Element::U64 | Element::Size => integer(),
        narrow => integer().map(|it| it & u64::MAX >> (64 - 8 * narrow.size())),
    };
    Ok(number.map(Value::Number))
}
