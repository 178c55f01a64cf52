//! Any bytes as a shader, through the reader, every rule, the search for hazards, and the search for further faults.
#![no_main]

use std::sync::LazyLock;

use spirv::Module;
use spvguard_calls::device::Property;
use spvguard_calls::pipeline::{Context, State};
use spvguard_calls::{Device, Hazards, MapEntry, Route, Specialization, Stage};
use spvguard_check::rules::hazards::{Neighbours, Search};
use spvguard_check::stage::{stage_of, with_values};
use spvguard_check::validator::{Complaint, Excision};
use spvguard_check::{Listing, rules};

/// No feature and low limits, so that many rules have something to say.
static DEVICE: LazyLock<Device> = LazyLock::new(|| Device {
    properties: Property::ALL.iter().map(|it| (*it, 4.into())).collect(),
    ..Device::default()
});

libfuzzer_sys::fuzz_target!(|code: &[u8]| {
    let words = spirv::words(code);
    let module = Module::read(&words);
    let entries = (0..).zip(words.iter().skip(2).take(2));
    let entries = entries.map(|(id, word)| MapEntry {
        constant_id: id,
        offset: 0,
        size: 4,
        value: Some((*word).into()),
    });
    let specialization = Specialization { entries: entries.collect(), data_size: 4, ..Default::default() };
    _ = with_values(&module, &specialization);

    let mut findings = rules::check_module(&module, code.len(), None, Route::Alone, &DEVICE);
    let search = Search { level: Hazards::All, route: Route::Alone, devices: &[&DEVICE] };
    findings.extend(search.in_module(&module).concat());
    for entry in module.entry_points().take(2) {
        let stage = Stage {
            kind: stage_of(entry.model),
            entry: Some(entry.name),
            specialization: specialization.clone(),
            ..Stage::default()
        };
        let state =
            State { attributes: Some(Vec::new()), topology: Some(0), stream: Some(1), ..State::default() };
        let previous = Some(stage.clone().into());
        let context = Context {
            stages: stage.kind.0,
            previous,
            layout: Some(Default::default()),
            state,
            ..Context::default()
        };
        findings.extend(rules::check_in_pipeline(
            &module,
            &stage,
            &module,
            &context,
            Route::Graphics,
            &DEVICE,
        ));
        findings.extend(rules::check_stage(&module, &stage, Route::Graphics, &DEVICE));
        findings.extend(search.in_stage(&module, &stage).concat());
        findings.extend(Neighbours::default().search(&search, (&module, &stage), &module, &context));
    }
    let listing = Listing::plain(&module);
    let chosen = |word: usize| words.get(word).map(|it| *it as usize % module.instructions.len().max(1));
    let complaint = |word| Complaint { text: "'1[%a]' starting at word 5".into(), instruction: chosen(word) };
    _ = chosen(2).map(|index| module.source_line(index));
    findings.push(complaint(2).with_names(&module, &listing).into_finding(&module, Route::Alone));
    if let Some(mut excision) = Excision::new(&module)
        && excision.cut(&complaint(2)).is_some()
    {
        let remainder = excision.remainder();
        excision.classify(&complaint(4), &remainder);
    }
    assert!(
        findings.iter().flat_map(|it| &it.places).all(|it| listing.instruction(it.instruction).is_some())
    );
});
