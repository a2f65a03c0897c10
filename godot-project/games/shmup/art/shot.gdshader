shader_type canvas_item;
// The brightest part of a shot stays white, whatever its colour.

void fragment() {
	float shade = texture(TEXTURE, UV).r;
	float core = smoothstep(0.7, 1.0, shade) * step(0.95, COLOR.a);
	COLOR.rgb = mix(COLOR.rgb / max(shade, 0.01), vec3(1.0), core * 0.85);
}
