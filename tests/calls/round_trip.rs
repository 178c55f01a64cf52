//! Generated create infos, through pointers, the journal and Fossilize's JSON, and back.

use std::collections::BTreeSet;
use std::sync::Arc;

use spvguard_calls::capture::{Capture, DeviceState, members_that_may_be_ignored};
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{
    Chained, Definition, Element, Length, Packed, Pointers, Shape, Structure, Value,
};
use spvguard_calls::{
    BorrowedCode, Call, Code, CodeStore, Command, CreateInfo, Lookup, Object, ShaderHash, WholeInfo,
};
use spvguard_journal::{JournalPaths, Reader, Record, Writer};
use spvguard_tests::random;

const CODE: &[u8] = b"any words do";
static ROOTS: [&Definition; 13] = [
    &VkShaderModuleCreateInfo,
    &VkShaderCreateInfoEXT,
    &VkComputePipelineCreateInfo,
    &VkGraphicsPipelineCreateInfo,
    &VkRayTracingPipelineCreateInfoKHR,
    &VkRayTracingPipelineCreateInfoNV,
    &VkDataGraphPipelineCreateInfoARM,
    &VkDescriptorSetLayoutCreateInfo,
    &VkPipelineLayoutCreateInfo,
    &VkSamplerCreateInfo,
    &VkSamplerYcbcrConversionCreateInfo,
    &VkRenderPassCreateInfo,
    &VkRenderPassCreateInfo2,
];

struct Generator(u64);

impl Generator {
    fn below(&mut self, bound: u64) -> u64 {
        random(&mut self.0) % bound
    }

    /// `has_chain` is false for one that stands in a chain.
    fn structure(&mut self, definition: &'static Definition, has_chain: bool) -> Structure {
        let mut values: Vec<Value> = Vec::new();
        for member in definition.members {
            let value = self.member(member.shape, &mut values);
            values.push(value);
        }
        let mut extensions = definition.extensions.to_vec();
        extensions.retain(|it| has_chain && !it.is_opaque() && self.below(3) == 0);
        let chain = extensions.into_iter().map(|it| Chained::Known(self.structure(it, false)));
        let mut structure = Structure { definition, chain: chain.collect(), values };
        if structure.is(&VkSpecializationInfo) {
            // Only the data that an entry points to is kept.
            let whole = serde_json::json!({"offset": 0, "size": structure.number("dataSize")});
            let entry = Value::Structure(Structure::from_json(&VkSpecializationMapEntry, &whole).unwrap());
            *structure.get_mut("mapEntryCount") = Value::Number(1);
            *structure.get_mut("pMapEntries") = Value::List(vec![entry]);
        }
        structure
    }

    /// It may change the count or the selector among the members before it.
    fn member(&mut self, shape: Shape, earlier: &mut [Value]) -> Value {
        let mut small = |place: usize, bound: u64| {
            let number = earlier[place].number().unwrap() % bound;
            earlier[place] = Value::Number(number);
            number
        };
        match shape {
            Shape::Inline(element) => self.element(element),
            Shape::Array(element, length) => self.list(element, length as u64),
            Shape::Pointer(element) if self.below(8) > 0 => self.element(element),
            Shape::List(element, Length::Count(place)) => self.list(element, small(place, 4)),
            Shape::List(element, Length::WordsFor(place)) => {
                self.list(element, small(place, 65).div_ceil(32))
            }
            Shape::Union(union, selector) => {
                let chosen = union.members[self.below(union.members.len() as u64) as usize];
                earlier[selector] = Value::Number(chosen.selection);
                let values = union.members.iter().map(|it| {
                    if it.selection == chosen.selection {
                        self.member(it.shape, &mut [])
                    } else {
                        Value::Absent
                    }
                });
                Value::Structure(Structure { definition: union, chain: Vec::new(), values: values.collect() })
            }
            Shape::Text => Value::Text(["", "main", "\"é\"\n\\"][self.below(3) as usize].into()),
            Shape::Bytes(size) => Value::Bytes((0..small(size, 9)).map(|_| self.below(256) as u8).collect()),
            Shape::Code(size) => {
                earlier[size] = Value::Number(CODE.len() as u64);
                Value::Code(Code { hash: ShaderHash::of(CODE), flaw: None })
            }
            Shape::Pointer(_) | Shape::Opaque => Value::Absent,
        }
    }

    fn list(&mut self, element: Element, length: u64) -> Value {
        Value::List((0..length).map(|_| self.element(element)).collect())
    }

    fn element(&mut self, element: Element) -> Value {
        if let Element::Struct(definition) = element {
            return Value::Structure(self.structure(definition, true));
        }
        // The small ones are the stages, switches and subsets under which most pointers are read.
        let number = [0, 0, 1, 1, 2, 15, u64::MAX, random(&mut self.0)][self.below(8) as usize];
        Value::Number(number & u64::MAX >> (64 - 8 * element.size()))
    }
}

/// As the layer records it, and the checker reads it back.
fn recorded(structures: &[Structure]) -> Vec<WholeInfo> {
    let (folder, device) = (tempfile::tempdir().unwrap(), DeviceState::default());
    let paths = JournalPaths::of(folder.path());
    let mut writer = Writer::new(paths.clone());
    for structure in structures {
        let (pointers, mut capture) =
            (Pointers::new(structure, &|_| Some(CODE.into())), Capture::new(&device));
        // SAFETY: every pointer is null or valid.
        let infos = unsafe { capture.read(structure.definition, pointers.as_ptr(), 1) };
        let call = Call { device: 1, thread: 0, command: Command::CreateGraphicsPipelines, infos };
        writer.append(&capture.code, &Record::Call(0, call)).unwrap();
    }
    writer.stop_preparing();
    let mut reader = Reader::open(paths).unwrap().0;
    let read = std::iter::from_fn(|| match reader.read().unwrap()? {
        Record::Call(_, Call { infos, .. }) => infos.into_iter().next(),
        other => panic!("{other:?}"),
    });
    let read: Vec<_> = read.collect();
    assert_eq!(reader.reader(ShaderHash::of(CODE)).unwrap()().unwrap(), CODE);
    read.into_iter().map(|it| if let CreateInfo::Whole(info) = it { info } else { panic!() }).collect()
}

fn through_pointers_and_the_journal(structures: &[Structure]) -> Vec<Structure> {
    recorded(structures).iter().map(|it| it.packed.unpack().unwrap()).collect()
}

type Members = BTreeSet<(&'static str, &'static str)>;

/// Only what the driver may ignore can be missing. The members that came through with a value are added to `kept`.
fn assert_same(given: &Structure, read: &Structure, ignorable: &Members, kept: &mut Members) {
    let name = given.definition.name;
    assert_eq!(name, read.definition.name);
    if !(read.chain.is_empty() && ignorable.contains(&(name, "pNext"))) {
        assert_eq!(given.chain.len(), read.chain.len(), "{name}");
        given.extensions().zip(read.extensions()).for_each(|it| assert_same(it.0, it.1, ignorable, kept));
    }
    for (member, (before, after)) in
        given.definition.members.iter().zip(given.values.iter().zip(&read.values))
    {
        let key = (name, member.name);
        if [Value::Absent, Value::Number(0)].contains(after) && ignorable.contains(&key) {
            continue;
        }
        let parts = [given, read].map(|it| it.parts(member.name).collect::<Vec<_>>());
        if parts[0].is_empty() {
            assert_eq!(before, after, "{key:?}");
        }
        assert_eq!(parts[0].len(), parts[1].len(), "{key:?}");
        parts[0].iter().zip(&parts[1]).for_each(|it| assert_same(it.0, it.1, ignorable, kept));
        kept.extend((![Value::Absent, Value::List(Vec::new())].contains(after)).then_some(key));
    }
}

#[test]
fn create_infos_come_back_unchanged_but_for_what_the_driver_ignores() {
    let mut generator = Generator(0x5eed);
    let roots =
        ROOTS.iter().flat_map(|it| std::iter::repeat_n(*it, if it.has("renderPass") { 1500 } else { 100 }));
    let given: Vec<_> = roots.map(|it| generator.structure(it, true)).collect();
    let read = through_pointers_and_the_journal(&given);
    assert_eq!(given.len(), read.len());

    let ignorable = members_that_may_be_ignored().map(|it| (it.0.name, it.1)).collect();
    let mut kept = Members::new();
    given.iter().zip(&read).for_each(|it| assert_same(it.0, it.1, &ignorable, &mut kept));
    let all = ALL
        .iter()
        .filter(|it| !it.is_opaque())
        .flat_map(|it| it.members.iter().map(|member| (it.name, member.name)));
    let never_kept: BTreeSet<_> = all.filter(|it| !kept.contains(it)).map(|it| it.1).collect();
    assert_eq!(never_kept, ["basePipelineHandle", "pPipelineBinaries"].into());

    let through_json = read.iter().map(|it| {
        Structure::from_typed_json(&serde_json::from_str(&it.to_json().to_string()).unwrap()).unwrap()
    });
    let through_json: Vec<_> = through_json.collect();
    for forms in [&through_json, &through_pointers_and_the_journal(&through_json)] {
        read.iter().zip(forms).for_each(|(before, after)| assert_eq!(before, after));
    }
}

#[test]
fn damaged_json_is_an_error_or_a_structure_that_can_be_packed() {
    let mut generator = Generator(0xbad);
    let mut errors = 0;
    for root in ROOTS.iter().cycle().take(1000) {
        let mut text = generator.structure(root, true).to_json().to_string();
        let values: Vec<_> = text.match_indices("\":").map(|it| it.0 + 2).collect();
        let wrong =
            ["null", "-1", "1e40", "\"x\"", "[]", "[[7]]", "{}", "4294967295"][generator.below(8) as usize];
        text.insert_str(values[generator.below(values.len() as u64) as usize], &format!("{wrong},\"was\":"));
        match Structure::from_json(root, &serde_json::from_str(&text).unwrap()) {
            Ok(structure) => assert_eq!(structure.pack().unpack().unwrap(), structure),
            Err(_) => errors += 1,
        }
    }
    assert!((100..900).contains(&errors), "{errors}");
}

#[test]
fn an_object_is_the_same_whether_or_not_its_create_info_was_unpacked() {
    let (mut generator, mut handles) = (Generator(0xfeed), 0);
    let given = Vec::from_iter(ROOTS.iter().cycle().take(2600).map(|it| generator.structure(it, true)));
    let module = Object::of_module(BorrowedCode::new(CODE));
    let made = |make: &dyn Fn(Lookup) -> Arc<Object>| {
        let mut asked = Vec::new();
        let object = make(&mut |kind, handle| {
            asked.push((kind, handle));
            (handle % 2 == 1).then(|| module.clone())
        });
        asked.sort();
        (object.structure().unwrap(), object.code.len(), object.uses.len(), asked, object.key)
    };
    for info in recorded(&given) {
        let packed = made(&|lookup| CreateInfo::Whole(info.clone()).resolve(lookup).unwrap());
        assert_eq!(packed, made(&|lookup| Object::of_packed(&info.packed, lookup).unwrap()));
        handles += packed.3.len();
    }
    assert!(handles > 1000, "{handles}");
}

#[test]
fn damaged_bytes_are_refused_or_a_structure_that_can_be_packed() {
    let (mut generator, mut refused) = (Generator(0xfeed), 0);
    for root in ROOTS.iter().cycle().take(1300) {
        let mut bytes = generator.structure(root, true).pack().bytes().to_vec();
        let at = generator.below(bytes.len() as u64) as usize;
        bytes[at] = generator.below(256) as u8;
        match Packed::from(&bytes[..]).unpack() {
            Ok(structure) => assert_eq!(structure.pack().unpack().unwrap(), structure),
            Err(_) => refused += 1,
        }
    }
    assert!((100..1200).contains(&refused), "{refused}");
}
