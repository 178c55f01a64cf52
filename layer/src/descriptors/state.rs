//! What one command buffer has bound so far.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, Handle as _, ShaderStageFlags as Stages};
use foldhash::HashMap;
use spvguard_calls::Handle;
use spvguard_calls::sanitizer::Mismatch;

use super::Descriptors;
use super::judge::{Judge, Time};
use super::layouts::{Layout, are_compatible};
use super::programs::Program;
use super::sets::Set;
use crate::table::{Recent, Shared, Tracked};

/// A program that never ends its labels keeps only this many.
const MOST_LABELS: usize = 64;

#[derive(Clone, Copy)]
pub enum Point {
    Graphics,
    Compute,
    Rays,
}

pub struct BoundState {
    pub device: Arc<Descriptors>,
    points: [PointState; 3],
    /// For each set of push constant ranges, the words that were pushed with it.
    pushed: Vec<(u64, Vec<bool>)>,
    labels: Vec<String>,
    /// By the addresses of the program and the sets.
    awaiting_submit: HashMap<Vec<usize>, Arc<LateDraw>>,
    recent_programs: [Recent<Program>; 2],
    recent_layouts: Recent<Layout>,
    recent_sets: Recent<Set>,
}

#[derive(Default)]
struct PointState {
    /// A pipeline with no stage, or shader objects with theirs.
    programs: Vec<(Stages, Shared<Program>)>,
    sets: Vec<Option<BoundSet>>,
    /// A bit for each set that has changed since the last draw. A new program sets them all.
    changed: u64,
    /// Something was bound or pushed that we could not follow.
    is_unknown: bool,
}

#[derive(Clone)]
pub struct BoundSet {
    /// `None` for a handle that is not known.
    pub set: Option<Shared<Set>>,
    pub compatibility: Option<u64>,
    pub offsets: Vec<u32>,
    is_pushed: bool,
}

/// A draw that uses descriptors which may be written until it is submitted.
pub struct LateDraw {
    command: &'static str,
    position: String,
    program: Shared<Program>,
    sets: Vec<Option<BoundSet>>,
}

impl Point {
    pub fn of(point: vk::PipelineBindPoint) -> Option<Self> {
        match point {
            vk::PipelineBindPoint::GRAPHICS => Some(Self::Graphics),
            vk::PipelineBindPoint::COMPUTE => Some(Self::Compute),
            vk::PipelineBindPoint::RAY_TRACING_KHR => Some(Self::Rays),
            _ => None,
        }
    }

    pub fn all_of(stages: Stages) -> impl Iterator<Item = Self> {
        let rays = Stages::RAYGEN_KHR
            | Stages::ANY_HIT_KHR
            | Stages::CLOSEST_HIT_KHR
            | Stages::MISS_KHR
            | Stages::INTERSECTION_KHR
            | Stages::CALLABLE_KHR;
        let all = [
            (Self::Graphics, Stages::ALL_GRAPHICS | Stages::TASK_EXT | Stages::MESH_EXT),
            (Self::Compute, Stages::COMPUTE),
            (Self::Rays, rays),
        ];
        all.into_iter().filter(move |it| it.1.intersects(stages)).map(|it| it.0)
    }
}

impl BoundState {
    pub fn new(device: Arc<Descriptors>) -> Self {
        let (points, pushed, labels, awaiting_submit, recent_programs, recent_layouts, recent_sets) =
            Default::default();
        Self { device, points, pushed, labels, awaiting_submit, recent_programs, recent_layouts, recent_sets }
    }

    pub fn begin(&mut self) {
        self.labels.clear();
        self.awaiting_submit.clear();
        self.unbind_all();
    }

    fn unbind_all(&mut self) {
        self.points
            .fill_with(|| PointState { is_unknown: self.device.inherits_state, ..PointState::default() });
        self.pushed.clear();
    }

    pub fn begin_label(&mut self, label: String) {
        self.labels.drain(..self.labels.len().saturating_sub(MOST_LABELS - 1));
        self.labels.push(label);
    }

    pub fn end_label(&mut self) {
        self.labels.pop();
    }

    /// With no stage, the handle is a pipeline's.
    pub fn bind_program(&mut self, point: Point, stage: Stages, handle: Handle) {
        let (objects, state) = (&self.device.objects, &mut self.points[point as usize]);
        let (table, recent) = if stage.is_empty() { (&objects.pipelines, 0) } else { (&objects.shaders, 1) };
        let program = self.recent_programs[recent].get(handle, |it| table.get(it));
        if program.is_some_and(|new| state.programs.iter().any(|old| Arc::ptr_eq(&old.1, new))) {
            return;
        }
        state.programs.retain(|it| !stage.is_empty() && !it.0.is_empty() && it.0 != stage);
        state.programs.extend(program.map(|it| (stage, it.clone())));
        state.changed = u64::MAX;
    }

    pub fn bind_sets(
        &mut self,
        point: Point,
        layout: vk::PipelineLayout,
        first: u32,
        handles: &[vk::DescriptorSet],
        mut offsets: &[u32],
    ) {
        let (objects, state) = (&self.device.objects, &mut self.points[point as usize]);
        let Some(layout) = self.recent_layouts.get(layout.as_raw(), |it| objects.layouts.get(it)) else {
            return state.is_unknown = true;
        };
        for (number, handle) in (first as usize..layout.sets.len()).zip(handles) {
            let set = self.recent_sets.get(handle.as_raw(), |it| objects.sets.get(it));
            let own_offsets = offsets
                .split_off(..set.map_or(0, |it| it.layout.offset_count as usize).min(offsets.len()))
                .unwrap_or_default();
            let (bound, was_bound) = state.replace(layout, number);
            if !(was_bound
                && bound.set.as_ref().map(Arc::as_ptr) == set.map(Arc::as_ptr)
                && bound.offsets == own_offsets)
            {
                (bound.set, bound.is_pushed) = (set.cloned(), false);
                own_offsets.clone_into(&mut bound.offsets);
                state.changed |= 1 << (number % 64);
            }
        }
    }

    /// # Safety
    /// The pointers are those of valid usage.
    pub unsafe fn push_writes(
        &mut self,
        point: Point,
        layout: vk::PipelineLayout,
        number: u32,
        writes: &[vk::WriteDescriptorSet],
    ) {
        // SAFETY: the caller's promise.
        self.push_set(point, layout, number, |device, set| unsafe { device.apply_writes(set, writes) });
    }

    /// # Safety
    /// As for `push_writes`.
    pub unsafe fn push_template(
        &mut self,
        template: vk::DescriptorUpdateTemplate,
        layout: vk::PipelineLayout,
        number: u32,
        data: *const c_void,
    ) {
        if let Some((template, point)) = self
            .device
            .objects
            .templates
            .get(template.as_raw())
            .and_then(|it| Point::of(it.point).map(|point| (it, point)))
        {
            // SAFETY: the caller's promise.
            self.push_set(point, layout, number, |device, set| unsafe {
                device.apply_template(set, &template, data)
            });
        }
    }

    fn push_set(
        &mut self,
        point: Point,
        layout: vk::PipelineLayout,
        number: u32,
        write: impl FnOnce(&Descriptors, &Set),
    ) {
        let (number, state) = (number as usize, &mut self.points[point as usize]);
        let layout = self.recent_layouts.get(layout.as_raw(), |it| self.device.objects.layouts.get(it));
        let Some((layout, set_layout)) =
            layout.and_then(|it| Some((it, it.sets.get(number)?.layout.as_ref()?)))
        else {
            return state.is_unknown = true;
        };
        let (bound, was_bound) = state.replace(layout, number);
        let goes_on = was_bound
            && bound.is_pushed
            && bound.set.as_ref().is_some_and(|it| it.layout.identity == set_layout.identity);
        if !goes_on {
            (bound.set, bound.is_pushed) = (Some(Tracked::new(Set::new(set_layout.clone(), 0))), true);
        }
        bound.set.as_ref().inspect(|set| write(&self.device, set));
        state.changed |= 1 << (number % 64);
    }

    pub fn push_constants(&mut self, layout: vk::PipelineLayout, offset: u32, size: u32) {
        /// No GPU has nearly as many. A wrong size must not cost memory.
        const MOST_WORDS: u32 = 1 << 14;
        let Some(layout) = self.recent_layouts.get(layout.as_raw(), |it| self.device.objects.layouts.get(it))
        else {
            return self.points.iter_mut().for_each(|it| it.is_unknown = true);
        };
        let at = self.pushed.iter().position(|it| it.0 == layout.push_ranges).unwrap_or_else(|| {
            self.pushed.push((layout.push_ranges, Vec::new()));
            self.pushed.len() - 1
        });
        let (words, [start, end]) = (
            &mut self.pushed[at].1,
            [offset, offset.saturating_add(size)].map(|it| (it / 4).min(MOST_WORDS) as usize),
        );
        words.resize(words.len().max(end), false);
        words[start..end].fill(true);
    }

    /// Gives what no draw with that program has shown before. `name` is the command buffer's.
    #[inline]
    pub fn draw(
        &mut self,
        point: Point,
        command: &'static str,
        name: impl Fn() -> Option<String>,
    ) -> Vec<Mismatch> {
        let changed = std::mem::take(&mut self.points[point as usize].changed);
        if changed == 0 { Vec::new() } else { self.judge(point, command, changed, &name) }
    }

    fn judge(
        &mut self,
        point: Point,
        command: &'static str,
        changed: u64,
        name: &dyn Fn() -> Option<String>,
    ) -> Vec<Mismatch> {
        let (PointState { programs, sets, is_unknown, .. }, mut found) =
            (&self.points[point as usize], Vec::new());
        let position = || {
            let (buffer, label) = (
                name().map(|it| format!(" in {it}")),
                self.labels.last().map(|it| format!(" under the label \"{it}\"")),
            );
            format!("{command}{}{}", buffer.unwrap_or_default(), label.unwrap_or_default())
        };
        for (_, program) in programs.iter().filter(|_| !is_unknown) {
            let mut judge = Judge {
                device: &self.device,
                program,
                sets,
                command,
                position: &position,
                found: &mut found,
            };
            if changed == u64::MAX {
                judge.whole_program(&self.pushed);
            }
            if judge.descriptors(Time::Recording, changed) {
                let addresses = sets.iter().flatten().flat_map(|it| &it.set).map(|it| Arc::as_ptr(it).addr());
                let draw = || {
                    Arc::new(LateDraw {
                        command,
                        position: position(),
                        program: program.clone(),
                        sets: sets.clone(),
                    })
                };
                self.awaiting_submit
                    .entry(addresses.chain([Arc::as_ptr(program).addr()]).collect())
                    .or_insert_with(draw);
            }
        }
        found
    }

    /// For a secondary command buffer, whose draws the primary one takes over.
    pub fn late_draws(&self) -> Vec<(Vec<usize>, Arc<LateDraw>)> {
        self.awaiting_submit.iter().map(|(key, draw)| (key.clone(), draw.clone())).collect()
    }

    /// All state is undefined after secondary command buffers.
    pub fn execute(&mut self, late_draws: Vec<(Vec<usize>, Arc<LateDraw>)>) {
        self.awaiting_submit.extend(late_draws);
        self.unbind_all();
    }

    pub fn submit(&self) -> Vec<Mismatch> {
        let mut found = Vec::new();
        for LateDraw { command, position, program, sets } in self.awaiting_submit.values().map(|it| &**it) {
            let position = &|| position.clone();
            Judge { device: &self.device, program, sets, command, position, found: &mut found }
                .descriptors(Time::Submit, u64::MAX);
        }
        found
    }
}

impl PointState {
    /// Disturbs the sets that a bind with this layout disturbs. Gives the set's place, and whether it was bound compatibly.
    fn replace(&mut self, layout: &Layout, number: usize) -> (&mut BoundSet, bool) {
        let fits =
            |bound: &BoundSet, at: usize| are_compatible(bound.compatibility, layout.sets[at].compatibility);
        let count = self.sets.len().max(number + 1);
        self.sets.resize(count, None);
        let disturbs_later = self.sets[number].as_ref().is_some_and(|it| !fits(it, number));
        for (at, place) in self.sets.iter_mut().enumerate().take(if disturbs_later { count } else { number })
        {
            if place.take_if(|bound| at >= number || !fits(bound, at)).is_some() {
                self.changed |= 1 << (at % 64);
            }
        }
        let was_bound = self.sets[number].is_some();
        let bound = self.sets[number].get_or_insert(BoundSet {
            set: None,
            compatibility: None,
            offsets: Vec::new(),
            is_pushed: false,
        });
        bound.compatibility = layout.sets[number].compatibility;
        (bound, was_bound)
    }
}
