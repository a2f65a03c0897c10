uniform highp sampler2D crowd_poses : filter_nearest;
varying float crowd_flash;

vec4 crowd_row(float joint, int row, vec2 frame) {
	ivec2 texel = ivec2(int(joint + 0.5) * 3 + row, int(frame.x + 0.5));
	return mix(texelFetch(crowd_poses, texel, 0), texelFetch(crowd_poses, texel + ivec2(0, 1), 0), frame.y);
}

mat4 crowd_joint(float joint, vec2 frame) {
	vec4 last = vec4(0.0, 0.0, 0.0, 1.0);
	return transpose(mat4(crowd_row(joint, 0, frame), crowd_row(joint, 1, frame), crowd_row(joint, 2, frame), last));
}

mat4 crowd_skin(vec4 joints, vec4 weights, vec2 frame) {
	mat4 sum = mat4(0.0);
	for (int bone = 0; bone < 4; bone++) {
		if (weights[bone] > 0.0) {
			sum += crowd_joint(joints[bone], frame) * weights[bone];
		}
	}
	return sum;
}

// What turns normals, also for a part that is squashed or mirrored.
mat3 crowd_for_normals(mat4 pose) {
	mat3 turn = mat3(cross(pose[1].xyz, pose[2].xyz), cross(pose[2].xyz, pose[0].xyz), cross(pose[0].xyz, pose[1].xyz));
	return turn * (dot(pose[0].xyz, turn[0]) < 0.0 ? -1.0 : 1.0);
}

// A member's own colour is sRGB, as every Color in Godot is.
vec3 crowd_linear(vec3 color) {
	return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, lessThan(color, vec3(0.04045)));
}
