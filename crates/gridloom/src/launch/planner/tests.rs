//! The planner against a plain statement of the rules, over random limits, needs and grids.

use std::ops::Range;

use fastrand::Rng;
use gridloom_ir::{Scalar, Type};

use super::*;
use crate::launch::local::{LocalOrigin, LocalSize};

#[derive(Debug)]
struct Case {
    limits: Limits,
    preferred_group: usize,
    grid: Grid,
    required_group: Option<Vec<usize>>,
    whole_groups: bool,
    flat: bool,
    /// An element, a count, and 0, 1 or 2 for that many a group, an item or a sub-group.
    local: Vec<(Scalar, usize, u8)>,
    max_group: usize,
    reserved_local_bytes: usize,
}

fn random_limits(rng: &mut Rng) -> Limits {
    Limits {
        group_size: rng.usize(1..80),
        group_extents: std::array::from_fn(|_| rng.usize(1..24)),
        group_counts: std::array::from_fn(|_| rng.usize(1..12)),
        launch_items: rng.usize(1..600),
        local_bytes: rng.usize(0..400),
        subgroup_width: [1, 4, 32][rng.usize(..3)],
        ..crate::Device::cpu().backend_info().limits.clone()
    }
}

fn random_case(rng: &mut Rng) -> Case {
    let rank = rng.usize(1..=5);
    let axes = |rng: &mut Rng, values: Range<usize>| -> Vec<usize> {
        (0..rank).map(|_| rng.usize(values.clone())).collect()
    };
    let (range, offset) = (axes(rng, 0..[0, 200, 25, 13, 7, 5][rank]), axes(rng, 0..3));
    let group = (rng.f64() < 0.4).then(|| Axes::new(&axes(rng, 0..5)));
    let scalars = [Scalar::U8, Scalar::U16, Scalar::F64];
    Case {
        limits: random_limits(rng),
        preferred_group: rng.usize(1..300),
        grid: Grid { group, padded: rng.bool(), ..Grid::new(&*range).offset(&*offset) },
        required_group: (rng.f64() < 0.15).then(|| axes(rng, 1..4)),
        whole_groups: rng.bool(),
        flat: rng.bool(),
        local: (0..rng.usize(..4))
            .map(|_| (scalars[rng.usize(..3)], rng.usize(..12), rng.u8(..3)))
            .collect(),
        max_group: rng.usize(1..100),
        reserved_local_bytes: rng.usize(..16),
    }
}

/// Every point of a box, the last axis fastest.
fn points(extents: &[usize]) -> Vec<Vec<usize>> {
    extents.iter().fold(vec![vec![]], |points, &extent| {
        let longer = |point: Vec<usize>| (0..extent).map(move |at| [&*point, &[at]].concat());
        points.into_iter().flat_map(longer).collect()
    })
}

impl Case {
    fn plan(&self) -> Result<(GridLayout, u128)> {
        let types: Vec<Type> = self.local.iter().map(|&(scalar, ..)| scalar.into()).collect();
        let sizes = [LocalSize::elements, LocalSize::per_item, LocalSize::per_subgroup];
        let local: Vec<_> = (types.iter().zip(&self.local))
            .map(|(element, &(_, count, per))| {
                let size = sizes[usize::from(per)](count);
                LocalArray { name: "tile", element, size, origin: LocalOrigin::Argument }
            })
            .collect();
        let needs = Needs {
            name: "test",
            axes: 1,
            required_group: self.required_group.as_deref(),
            whole_groups: self.whole_groups,
            flat: self.flat,
            local: &local,
            max_group: self.max_group,
            reserved_local_bytes: self.reserved_local_bytes,
        };
        let (limits, preferred_group) = (&self.limits, self.preferred_group);
        let target =
            TargetDevice { name: &"device", limits, preferred_group, watchdog_units: None };
        let layout = plan(&needs, &self.grid, target)?;
        Ok((layout, needs.local_bytes(layout.group_items(), limits.subgroup_width)))
    }

    fn local_bytes(&self, items: usize) -> usize {
        let mut bytes = 0usize;
        for &(scalar, count, per) in &self.local {
            let times = [1, items, items.div_ceil(self.limits.subgroup_width)][usize::from(per)];
            bytes = bytes.next_multiple_of(scalar.size()) + (count * times).max(1) * scalar.size();
        }
        bytes + self.reserved_local_bytes
    }

    fn allows(&self, group: &[usize]) -> bool {
        let Self { limits, grid, .. } = self;
        let items: usize = group.iter().product();
        let asked = [grid.group.as_deref(), self.required_group.as_deref()];
        let divides = || grid.range.iter().zip(group).all(|(range, size)| range % size == 0);
        asked.iter().flatten().all(|&asked| asked == group)
            && (asked != [None; 2] || items.is_power_of_two())
            && (1..=limits.group_size.min(limits.launch_items).min(self.max_group)).contains(&items)
            && Axes::new(group)
                .native()
                .iter()
                .zip(limits.group_extents)
                .all(|(&size, limit)| size <= limit)
            && (!self.flat || items <= limits.group_extents[0])
            && (!self.whole_groups || grid.padded || divides())
            && self.local_bytes(items) <= limits.local_bytes
    }

    /// The positions that run, as the variant of the kernel would work them out.
    fn items_run(&self, layout: &GridLayout) -> Vec<Vec<usize>> {
        let (variant, mut run) = (layout.variant(), Vec::new());
        for pass in layout.passes() {
            let items = Axes::from_fn(layout.rank(), |axis| pass.groups[axis] * layout.group[axis]);
            assert!((1..=self.limits.launch_items).contains(&items.product().unwrap()));
            let counts = pass.groups.native().into_iter().zip(self.limits.group_counts);
            assert!(counts.into_iter().all(|(count, limit)| count <= limit));
            for mut point in points(&items) {
                for (axis, at) in point.iter_mut().enumerate().filter(|_| variant.several_passes) {
                    *at += pass.first_group[axis] * layout.group[axis];
                }
                let cut = |axis: usize| variant.ragged[axis] && point[axis] >= layout.range[axis];
                if variant.padded || !(0..layout.rank()).any(cut) {
                    run.push(point);
                }
            }
        }
        run.sort();
        run
    }
}

#[test]
fn a_plan_is_legal_covers_the_range_once_and_exists_whenever_it_can() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..4000 {
        let case = random_case(&mut rng);
        let Grid { range, padded, .. } = case.grid;
        match case.plan() {
            Ok((layout, local_bytes)) => {
                assert!(case.allows(&layout.group), "{layout:?} for {case:?}");
                assert_eq!(local_bytes, case.local_bytes(layout.group_items()) as u128, "{case:?}");
                let step = |axis| if padded { layout.group[axis] } else { 1 };
                let wanted = Axes::from_fn(range.rank(), |a| range[a].next_multiple_of(step(a)));
                assert_eq!(case.items_run(&layout), points(&wanted), "{case:?}");
                assert_eq!(Some(layout.items()), wanted.product(), "{case:?}");
            }
            Err(error) => {
                let groups = points(&vec![9; range.rank()]);
                assert!(!groups.iter().any(|group| case.allows(group)), "{error} for {case:?}");
            }
        }
    }
}

fn roomy(grid: impl Into<Grid>, whole_groups: bool) -> Case {
    let cpu = crate::Device::cpu().backend_info().limits.clone();
    Case {
        limits: Limits {
            group_size: 1024,
            group_extents: [1024, 1024, 64],
            local_bytes: 1024,
            ..cpu
        },
        preferred_group: 256,
        grid: grid.into(),
        required_group: None,
        whole_groups,
        flat: false,
        local: Vec::new(),
        max_group: usize::MAX,
        reserved_local_bytes: 0,
    }
}

#[test]
fn the_chosen_group_fills_the_fastest_axis_first() {
    let chosen = |case: Case| case.plan().unwrap().0.group.to_vec();
    assert_eq!(chosen(roomy(3, false)), [256]);
    assert_eq!(chosen(roomy([1000, 1000], false)), [1, 256]);
    assert_eq!(chosen(roomy([1000, 3], false)), [64, 4]);
    assert_eq!(chosen(roomy([1000, 1, 1], false)), [64, 1, 1]);
    assert_eq!(chosen(roomy(100, true)), [4]);
    assert_eq!(chosen(roomy([96, 48], true)), [16, 16]);
    assert_eq!(chosen(roomy(Grid::new(100).padded(), true)), [128]);
    assert_eq!(chosen(Case { local: vec![(Scalar::F64, 3, 1)], ..roomy(1024, true) }), [32]);
}

#[test]
fn the_example_in_the_documentation() {
    let mut case = roomy([1000, 70], false);
    case.limits.group_counts = [300; 3];
    let layout = case.plan().unwrap().0;
    let passes: Vec<_> = layout.passes().map(|pass| pass.groups.to_vec()).collect();
    assert_eq!((&*layout.group, passes), (&[2, 128][..], vec![vec![300, 1], vec![200, 1]]));
    assert_eq!(*Case { whole_groups: true, ..case }.plan().unwrap().0.group, [8, 2]);
}

#[test]
fn a_refusal_for_local_memory_lists_its_parts() {
    let local = vec![(Scalar::U8, 3, 0), (Scalar::F32, 4, 1)];
    let case = Case { local, reserved_local_bytes: 8, ..roomy(Grid::new(64).group(64), true) };
    assert_eq!(
        case.plan().unwrap_err().to_string(),
        "kernel `test` needs 1036 bytes of local memory, but device has 1024
  tile: 3 x u8 = 3 bytes
  tile: 256 x f32 = 1024 bytes
  (padding): 1 bytes
  (reserved by the driver): 8 bytes"
    );
}

#[test]
fn absurd_requests_are_errors() {
    let kind = |case: Case| case.plan().unwrap_err().kind();
    const HUGE: usize = usize::MAX;
    for grid in [
        Grid::new(HUGE),
        Grid::new([1 << 32; 2]),
        Grid::new(2).offset(HUGE),
        Grid::new([4, 4]).group([HUGE; 2]),
    ] {
        assert_eq!(kind(roomy(grid, false)), ErrorKind::Limit, "{grid:?}");
    }
    for grid in [
        Grid::new(&[][..]),
        Grid::new(&[1; 9][..]),
        Grid::new([4, 4]).group(4),
        Grid::new(4).offset([1, 1]),
        Grid::new(4).group(0),
    ] {
        assert_eq!(kind(roomy(grid, false)), ErrorKind::Launch, "{grid:?}");
    }
    let local = vec![(Scalar::F64, HUGE, 1); 2];
    assert_eq!(kind(Case { local, ..roomy(64, true) }), ErrorKind::Limit);
    let mut endless = roomy(1 << 40, false);
    endless.limits.launch_items = 256;
    assert_eq!(kind(endless), ErrorKind::Limit);
}
