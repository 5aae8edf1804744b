//! Printing, assigning together, and moving data in and out.

use gridloom::prelude::*;
use gridloom::{CommandKind, ErrorKind, Result};

use crate::common::each_device;
use crate::count;

#[test]
fn arrays_print_their_elements() -> Result<()> {
    let device = Device::cpu();
    let a = Array::from_shape(&device, [2, 1, 2], &[1.0f32, 2.5, -3.0, 4.0])?;
    assert_eq!(format!("{a:4.1}"), "[[[ 1.0,  2.5]],\n\n [[-3.0,  4.0]]]");
    assert_eq!(
        format!("{:?}", a.window(s![0, 0])?),
        format!("[1.0, 2.5], shape=[2], device={device}")
    );
    assert_eq!(a.sum().eval()?.to_string(), "4.5");
    assert_eq!(Array::<u8>::zeros(&device, [3, 0])?.to_string(), "[[]]");
    assert!((1 / Array::<u8>::zeros(&device, [1])?).eval()?.to_string().contains("divide by zero"));
    Ok(())
}

#[test]
fn printing_a_large_array_copies_only_its_ends() {
    each_device(|device| {
        let a = Expr::<u32>::arange(device, 4000).eval()?;
        let (text, profile) = device.profile(|| Ok(a.to_string()))?;
        assert_eq!(text, "[0, 1, 2, 3, 4, ..., 3995, 3996, 3997, 3998, 3999]");
        assert!((1..4000).contains(&profile.allocated_bytes()));
        Ok(())
    });
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarrays_convert_and_print_alike() -> Result<()> {
    let shapes: [&[usize]; 7] =
        [&[], &[0, 2], &[499], &[12, 50], &[11, 50], &[7, 12, 13], &[6, 7, 1, 12]];
    for shape in shapes {
        let numbers = (0..shape.iter().product()).collect::<Vec<usize>>();
        let host = gridloom::ndarray::ArrayD::from_shape_vec(shape, numbers).unwrap();
        for host in [host.view(), host.t()] {
            let ours = Array::from_ndarray(&Device::cpu(), &host)?;
            assert_eq!(ours.to_ndarray()?, host);
            assert_eq!(format!("{ours:3}\n{ours:#}"), format!("{host:3}\n{host:#}"));
        }
    }
    Ok(())
}

#[test]
fn several_arrays_are_assigned_in_one_kernel() {
    each_device(|device| {
        let mut x = Array::from_slice(device, &[1, 2, 3])?;
        let mut y = Array::from_slice(device, &[10.0f32, 20.0, 30.0])?;
        let sources = (y.cast::<i32>() + x.flip(0), &y - x.cast());
        let ((), profile) = device.profile(|| eval_into(sources, (&mut x, &mut y)))?;
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![13, 22, 31], vec![9.0, 18.0, 27.0]));
        assert_eq!(count(&profile, CommandKind::Kernel), 1);

        let error = eval_into((0, y.insert_axis(1)), (&mut x, &mut y)).unwrap_err();
        assert_eq!((error.kind(), x.to_vec()?), (ErrorKind::Shape, vec![13, 22, 31]));
        assert!(error.to_string().contains("comfort.rs"), "{error}");
        eval_into([7], [&mut *x.window_mut(s![1..])?])?;
        assert_eq!(x.to_vec()?, [13, 7, 7]);
        Ok(())
    });
}

#[test]
fn slices_are_copied_in_place_unless_the_storage_is_shared() {
    each_device(|device| {
        let mut a = Array::<i32>::zeros(device, [2, 2])?;
        let before = a.clone();
        a.copy_from_slice(&[1, 2, 3, 4])?;
        let copy_row = || a.window_mut(s![1])?.copy_from_slice(&[5, 6]);
        assert_eq!(device.profile(copy_row)?.1.allocated_bytes(), 0);
        let (mut numbers, mut flags) = ([0; 4], [false; 4]);
        a.copy_to_slice(&mut numbers)?;
        before.eq(0).copy_to_slice(&mut flags)?;
        assert_eq!((numbers, flags), ([1, 2, 5, 6], [true; 4]));
        assert_eq!(a.copy_to_slice(&mut [0; 3]).unwrap_err().kind(), ErrorKind::Shape);
        assert_eq!(a.copy_from_slice(&[0; 5]).unwrap_err().kind(), ErrorKind::Shape);
        Ok(())
    });
}

#[test]
fn structs_are_viewed_as_scalars_and_back() {
    #[derive(Clone, Copy, Debug, Element)]
    struct Mixed(f32, u32);

    each_device(|device| {
        let pairs = Array::from_slice(device, &[[1.0f32, 2.0], [3.0, 4.0], [5.0, 6.0]])?;
        let (mut scalars, profile) =
            device.profile(|| pairs.window(s![1..])?.to_scalars::<f32>())?;
        assert_eq!((scalars.shape(), profile.commands().len()), (&[2, 2][..], 0));
        let numbers = Array::<Complex<f32>>::from_scalars(&scalars)?;
        scalars.assign(&scalars + 1.0)?;
        assert_eq!(numbers.to_vec()?, [Complex::new(3.0, 4.0), Complex::new(5.0, 6.0)]);

        let askew = scalars.flatten().eval()?.window(s![1..3])?;
        assert_eq!(Array::<[f32; 2]>::from_scalars(&askew)?.item()?, [5.0, 6.0]);
        assert_eq!(Array::<[f32; 3]>::from_scalars(&askew).unwrap_err().kind(), ErrorKind::Shape);
        let mixed = Array::from_slice(device, &[Mixed(1.0, 2)])?;
        assert_eq!(mixed.to_scalars::<f32>().unwrap_err().kind(), ErrorKind::InvalidInput);
        Ok(())
    });
}

/// `eq`, `lt`, `max`, `sum` and `take` would mean something else if a type had these traits.
/// If it had one, both impls would apply, and the constant would be ambiguous.
macro_rules! assert_lacks {
    ($($Trait:path),*) => {$(
        const _: () = {
            trait Lacks<Marker> {
                const PROOF: () = ();
            }
            impl<T> Lacks<()> for T {}
            impl<T: $Trait> Lacks<u8> for T {}
            let _ = (<Array<i32> as Lacks<_>>::PROOF, <Expr<i32> as Lacks<_>>::PROOF);
        };
    )*};
}

assert_lacks!(PartialEq, PartialOrd, Ord, Iterator);
