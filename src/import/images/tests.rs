use ::tiff::{
    encoder::{TiffEncoder, colortype},
    tags::Tag,
};
use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Encoding, FlatSamples, Image, ImageAttributes, IntegerBounds,
    Layer, LayerAttributes, Vec2, WritableImage,
};

use super::*;
use crate::import::testing::{assert_says, encoded, load_one, png, refusal};

/// A 5x3 image in 2x2 tiles. Each part has a name, and channels that hold one value throughout.
fn exr(parts: &[(&str, &[(&str, f32)])]) -> Vec<u8> {
    let size = Vec2(5, 3);
    let layer = |&(name, channels): &(&str, &[(&str, f32)])| {
        let channel = |&(name, value): &(&str, f32)| {
            AnyChannel::new(name, FlatSamples::F16(vec![half::f16::from_f32(value); 15]))
        };
        let attributes =
            if name.is_empty() { Default::default() } else { LayerAttributes::named(name) };
        let encoding = Encoding { blocks: Blocks::Tiles(Vec2(2, 2)), ..Encoding::default() };
        Layer::new(
            size,
            attributes,
            encoding,
            AnyChannels::sort(channels.iter().map(channel).collect()),
        )
    };
    let attributes = ImageAttributes::new(IntegerBounds::from_dimensions(size));
    let mut bytes = Cursor::new(Vec::new());
    let image = Image::from_layers(attributes, Vec::from_iter(parts.iter().map(layer)));
    image.write().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

/// One row of samples, with some of its tags replaced.
fn tiff<C: colortype::ColorType>(
    width: u32,
    samples: &[C::Inner],
    tags: &[(Tag, &[u16])],
) -> Vec<u8>
where
    [C::Inner]: ::tiff::encoder::TiffValue,
{
    let mut bytes = Cursor::new(Vec::new());
    let mut file = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = file.new_image::<C>(width, 1).unwrap();
    tags.iter()
        .for_each(|(tag, values)| image.encoder().write_tag::<&[u16]>(*tag, values).unwrap());
    image.write_data(samples).unwrap();
    bytes.into_inner()
}

#[test]
fn tells_formats_apart_by_content() {
    use ImageFormat::*;
    let image = RgbaImage::from_fn(3, 2, |x, y| [x as u8, y as u8, 7, 255].into());
    for format in [Png, Tga, Bmp, WebP, Tiff, Gif, Pnm, Qoi] {
        assert_eq!(decode(&encoded(image.clone(), format)).unwrap(), image, "{format:?}");
    }
    assert!(decode(b"not an image at all, but some text").is_err());
}

#[test]
fn reads_every_kind_of_tiff() {
    use colortype::*;
    let mut palette = [0; 48];
    (palette[2], palette[16 + 2], palette[32 + 5]) = (0xffff, 0x8080, 0xffff);
    let indexed: &[(Tag, &[u16])] = &[
        (Tag::ImageWidth, &[2]),
        (Tag::PhotometricInterpretation, &[3]),
        (Tag::ColorMap, &palette),
    ];
    // The encoder insists on its own depth, so the entry for BitsPerSample is changed afterwards.
    let mut indexed = tiff::<Gray8>(1, &[0x25], indexed);
    let depth = memchr::memmem::find(&indexed, &[2, 1, 3, 0, 1, 0, 0, 0, 8]).unwrap() + 8;
    indexed[depth] = 4;
    let with_alpha: &[(Tag, &[u16])] =
        &[(Tag::ImageWidth, &[1]), (Tag::SamplesPerPixel, &[2]), (Tag::ExtraSamples, &[2])];
    for (bytes, expected) in [
        (tiff::<RGB16>(1, &[0xffff, 0x8080, 0], &[]), &[255, 128, 0, 255][..]),
        (tiff::<CMYK8>(1, &[0, 127, 255, 0], &[]), &[255, 128, 0, 255]),
        (tiff::<RGBA8>(1, &[51, 0, 0, 51], &[(Tag::ExtraSamples, &[1])]), &[255, 0, 0, 51]),
        (indexed, &[255, 128, 0, 255, 0, 0, 255, 255]),
        (tiff::<Gray8>(2, &[9, 70], with_alpha), &[9, 9, 9, 70]),
        (tiff::<Gray32Float>(1, &[0.5], &[]), &[188, 188, 188, 255]),
    ] {
        assert_eq!(decode(&bytes).unwrap().as_raw(), expected);
    }
}

#[test]
fn finds_the_picture_among_an_exr_files_channels() {
    let color = |[r, g, b]: [&'static str; 3]| [(r, 1.0), (g, 0.5), (b, 0.25)];
    let plain = color(["R", "G", "B"]);
    let passes = [("V.AO.R", 9.0), ("V.AO.G", 9.0), ("V.AO.B", 9.0), ("V.Depth.Z", 9.0)];
    let layered = [&passes[..], &color(["V.Combined.R", "V.Combined.G", "V.Combined.B"])].concat();
    for (bytes, expected) in [
        (exr(&[("", &plain)]), [1.0, 0.5, 0.25]),
        (exr(&[("", &layered)]), [1.0, 0.5, 0.25]),
        (exr(&[("depth", &[("Z", 9.0)]), ("sky", &plain)]), [1.0, 0.5, 0.25]),
        (exr(&[("", &[("Y", 0.5)])]), [0.5; 3]),
        (exr(&[("", &[("Y", 0.5), ("A", 0.25)])]), [0.5; 3]),
    ] {
        assert_eq!(decode_radiance(&bytes).unwrap().into_raw(), expected.repeat(15));
    }
}

#[test]
fn floats_are_encoded_only_where_they_are_colours() {
    let texel = |channels: &[(&str, f32)], meaning| {
        let texels = Picture::decode(&exr(&[("", channels)])).unwrap().into_texels(meaning);
        (texels.image[(4, 2)].0, texels.gain)
    };
    let flat = [("R", 0.5), ("G", 0.5), ("B", 1.0)];
    assert_eq!(texel(&flat, Meaning::Color), ([188, 188, 255, 255], 1.0));
    assert_eq!(texel(&flat, Meaning::Data), ([128, 128, 255, 255], 1.0));
    assert_eq!(texel(&flat, Meaning::Normal), ([128, 128, 255, 255], 1.0));
    let signed = [("R", -0.6), ("G", 0.0), ("B", 0.8)];
    assert_eq!(texel(&signed, Meaning::Normal).0, [51, 128, 229, 255]);
    assert_eq!(texel(&[("Y", 0.25), ("A", 0.5)], Meaning::Color).0, [188, 188, 188, 128]);
    let lamp = [("R", 4.0), ("G", 2.0), ("B", 0.0)];
    assert_eq!(texel(&lamp, Meaning::Emission), ([255, 188, 0, 255], 4.0));
}

#[test]
fn a_photograph_lights_a_scene_with_its_linear_values() {
    let sky = encoded(RgbaImage::from_pixel(2, 1, [255, 188, 0, 255].into()), ImageFormat::Tiff);
    let radiance = load_one("sky.tif", sky).environment.unwrap();
    assert_eq!(radiance[(1, 0)].0.map(|value| (value * 100.0).round()), [100.0, 50.0, 0.0]);
    assert_says(&refusal("oak.png", png(&[[0; 4]; 4])), "no panorama");
}

#[test]
fn refuses_an_image_past_the_limit() {
    let error = decode(&encoded(RgbaImage::new(16_385, 1), ImageFormat::Png)).unwrap_err();
    assert!(format!("{error:#}").contains("the limit is 16384"));
}

#[test]
fn radiance_keeps_a_small_sun() {
    let texels = vec![0.0, 1.0, f32::INFINITY, 0.5, 3e6, 0.0];
    let bytes = encoded(Rgb32FImage::from_raw(2, 1, texels.clone()).unwrap(), ImageFormat::OpenExr);
    assert_eq!(decode_radiance(&bytes).unwrap().into_raw(), texels);

    let sun = b"#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x95";
    assert_eq!(decode_radiance(sun).unwrap().into_raw(), [1_048_576.0; 3]);
}
